"""The same jobs in NumPy, CVXPY and HiGHS: right answers, and times to beat."""
