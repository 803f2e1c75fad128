/*
 * Linear programs, minimised by GLPK. Rows and columns are numbered from 0.
 *
 * Cancel, a failure inside GLPK, a number that is not finite and envyfree.max_memory are ordinary
 * errors. GLPK's state is global, so only one program can exist at a time, and no SQL of the user's
 * may run meanwhile.
 */
#ifndef ENVYFREE_CORE_LP_LP_H
#define ENVYFREE_CORE_LP_LP_H

typedef struct Lp Lp;

/* Every column starts at 0 or more, with no cost. */
extern Lp *lp_create(int columns);
extern void lp_free(Lp *lp);

/* Frees what GLPK holds for a program, if there is one. Every error leads here. */
extern void lp_abandon(void);

/* A bound may be -INFINITY or INFINITY. */
extern void lp_set_column(Lp *lp, int column, double cost, double low, double high);

/*
 * Adds low <= sum of values[i] * x[columns[i]] <= high, and returns its number.
 * No column may repeat. NULL for `columns` means 0 to count - 1.
 */
extern int lp_add_row(Lp *lp, int count, const int *columns, const double *values, double low,
                      double high);
extern int lp_row_count(const Lp *lp);

/* Whether the last solution would stay optimal without the row. */
extern bool lp_row_is_slack(const Lp *lp, int row);

/* Drops slack rows, given in ascending order. Later rows move up. */
extern void lp_drop_rows(Lp *lp, int count, const int *rows);

/*
 * Dual simplex, from the last solution's basis. Gives false if it finds no optimum: the program has
 * none, or is too ill-conditioned.
 */
extern bool lp_solve(Lp *lp);

/* The last solution. It may break a bound by about 1e-7. */
extern double lp_objective(const Lp *lp);
extern double lp_value(const Lp *lp, int column);

/* How the objective changes with the row's bound. */
extern double lp_price(const Lp *lp, int row);

#endif
