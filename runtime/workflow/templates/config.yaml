# Where the data is. An unknown or repeated key is an error.
version: 1
data_roots:
  # The alias, which names the table in a variant.
  orders:
    # CSV, a workbook, Parquet, Stata and more. Relative to the workdir, or absolute. Globs work.
    paths: [TODO]
    # `dda meta orders` shows how it is read, and names the key for anything that is in doubt.
    # pii_columns: [email]     # these reach a variant only as pseudonyms
    # types: {total: decimal}  # exact, for money
# DECIDE needs one reviewer, and PUBLISH two. They see the plan, the code and the figures, and no rows.
# reviewers:
#   - {api: openai, base_url: "http://127.0.0.1:11434/v1", model: MODEL}   # or anthropic, command, person
# Both need a person who approves: `dda approver add NAME` lists one here. From then on, only their word counts.
