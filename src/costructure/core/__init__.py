"""The method, on arrays only: compression, the criterion, its solvers and the regression.

Each theme's standardised columns are Z = U diag(sigma) V'. A component is U a for a unit vector
`a` of *coordinates*, so after compression nothing depends on the number of rows or columns.
"""
