"""What all networks share: windows, the training loop and its step."""
