"""Tables with columns: delimited text, Parquet and DataFrames."""
