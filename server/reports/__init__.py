"""A study as a forecast table, and the report made from it."""
