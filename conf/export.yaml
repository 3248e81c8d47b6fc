format: null              # csv: the preprocessed data; kaggle: a submission; results: results.csv of the stored runs
out: null                 # a folder for csv, else a file; null: in paths.results
overwrite: false          # true: out= may replace a file that esabench did not write
run: null                 # for kaggle: a run's folder; null: the run that the other keys describe
