"""Tables. A file becomes one in these steps, which `reading` puts together:

1. `sources` unpacks and decodes it, for `delimited`, `workbook`, `arff_file` or `frames`.
2. `header` and `layout` cut named columns (`cells.Cells`) out of its grid of text.
3. `sums` leaves out the rows that `arithmetic` and `averages` find to be no data.
4. `columns` types each column, with `numbers` and `labels`. `values` says what one cell means.
5. `roles` sets aside identifiers, dates and the like, and `targets` settles the target.

`rows` reads later rows as the training table was read. `encoding` and `splits` serve the learners.
"""
