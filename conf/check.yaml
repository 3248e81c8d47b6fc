max_epochs: 2             # for a network; raise both to see what it can do once trained
max_steps: 25             # in each of those epochs
