version: 1
data_roots:
  arrow: {paths: [data/arrow.parquet]}
  cells: {paths: [data/cells.xlsx]}
  comma: {paths: [data/comma.csv]}
  cover: {paths: [data/cover.xlsx]}
  duckdb: {paths: [data/duckdb.parquet]}
  fastparquet: {paths: [data/fastparquet.parquet]}
  formulas: {paths: [data/formulas.xlsx]}
  headless: {paths: [data/headless.csv]}
  lone: {paths: [data/lone.csv]}
  periods: {paths: [data/periods.parquet]}
  quotes: {paths: [data/quotes.tsv]}
  strings: {paths: [data/strings.jsonl]}
  survey: {paths: [data/survey.csv]}
  sales: {paths: ["data/sales/*/*/*.parquet"]}
  one-shop: {paths: ["data/sales/year=2024/shop=c/*.parquet"]}
