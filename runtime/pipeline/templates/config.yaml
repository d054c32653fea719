# Where the data is. An unknown or repeated key is an error.
version: 1
data_roots:
  # The alias, which names the table in a variant.
  orders:
    # CSV, TSV, xlsx, Parquet or JSON Lines. Relative to the workdir, or absolute. Globs work.
    paths: [TODO]
    # `dda meta orders` shows how it is read, and names the key for anything that is in doubt.
    # pii_columns: [email]     # these reach a variant only as pseudonyms
    # types: {total: decimal}  # exact, for money
