"""What was assumed in reading a table's file."""

footer = 'Row {row:,} ("{text}") is taken as a footer, not an item.'
footer_unquoted = "Row {row:,} is taken as a footer, not an item."
sheet = 'The sheet "{name}" is read. To read another, add #NAME to the path.'
uncomputed = (
    "Formulas with no saved value (the first is in {cell}) are read as empty cells. "
    "Open and save the workbook to compute them."
)
windows_1252 = (
    "The file is read as Windows-1252. If letters look wrong, name its code page with {--encoding}."
)
