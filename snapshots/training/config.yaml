version: 1
data_roots:
  workers:
    paths: [data/workers.csv]
