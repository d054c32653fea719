version: 1
data_roots:
  visits:
    paths: [data/visits.csv]
