#include "postgres.h"

#include <math.h>

#include "assign/solve.h"
#include "core/assign/lotteries.h"

double *
solve_lotteries(const AssignProblem *problem)
{
	double repair_cost;
	double *lotteries = assign_lotteries(problem, &repair_cost);

	if (!lotteries)
		ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
		        errmsg("the solver found no optimum"), errhint("Round utility to fewer digits."));
	if (!isnan(repair_cost))
		ereport(
		    NOTICE, errmsg("utilities are too nearly tied to be sure of the least loss"),
		    errdetail("The allocation is envy-free, and its mean loss is at most %.2g above the "
		              "least.",
		              repair_cost),
		    errhint("Round utility to fewer digits, or give a small tolerance."));
	return lotteries;
}
