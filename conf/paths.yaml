paths:
  data: data              # downloads and the cache
  results: results        # runs, reports and studies
