# Where the data is. An unknown or repeated key is an error.
version: 1
data_roots:
  # The alias: a variant finds these files under /data/orders/.
  orders:
    # Relative to the workdir, or absolute. Globs work.
    paths: [TODO]
