/* The only file that calls GLPK. */
#include "postgres.h"

#include <glpk.h>
#include <limits.h>
#include <math.h>

#include "miscadmin.h"

#include "core/lp/lp.h"
#include "pg/job.h"
#include "pg/settings.h"

#define MEGABYTE (1024.0 * 1024.0)
#define INTERRUPT_EVERY_MS 20

/* A solve takes about a pivot for each row. Far past that, it is going round in circles. */
#define PIVOTS_PER_ROW 10
#define MIN_PIVOTS 1000

struct Lp
{
	glp_prob *problem;
	int *indexes; /* one row, numbered from 1 as GLPK wants */
	double *values;
};

/* GLPK has one environment in a process, which other extensions may share. */
static struct
{
	bool is_borrowed;
	bool is_interrupted; /* an error jumped out of GLPK's own code */
	int had_output;
	glp_prob *problem;
	char failure[200];
} solver;

/* Simplex has no callback, but its progress lines come here. */
static int
take_output(void *unused, const char *line)
{
	solver.is_interrupted = true;
	if (!glp_at_error())
	{
		CHECK_FOR_INTERRUPTS();
		solver.is_interrupted = false;
	}
	else if (solver.failure[0] == '\0')
		snprintf(solver.failure, sizeof(solver.failure), "%.*s", (int) strcspn(line, "\n"), line);
	return true;
}

/* GLPK would call abort() if this returned. */
static void
raise_failure(void *unused)
{
	if (strstr(solver.failure, "limit exceeded"))
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("the solver needs more memory than envyfree.max_memory, which is %.0f MB",
		               max_memory_bytes() / MEGABYTE),
		        errhint("Raise envyfree.max_memory, or use fewer rows with TABLESAMPLE."));
	ereport(ERROR,
	        errcode(strstr(solver.failure, "no memory") ? ERRCODE_OUT_OF_MEMORY
	                                                    : ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
	        errmsg("the solver failed"), errdetail("GLPK said: %s.", solver.failure));
}

static void
borrow_solver(void)
{
	size_t held_by_others;

	Assert(!solver.is_borrowed);
	/* 1 says that it is running already. */
	if (glp_init_env() > 1)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("could not start the solver"));
	solver.is_borrowed = true;
	solver.had_output = glp_term_out(GLP_ON);
	glp_term_hook(take_output, NULL);
	glp_error_hook(raise_failure, NULL);
	glp_mem_usage(NULL, NULL, &held_by_others, NULL);

	double bytes_left = fmax(MEGABYTE, max_memory_bytes() - job_memory_used());

	glp_mem_limit((int) fmin(ceil(((double) held_by_others + bytes_left) / MEGABYTE), INT_MAX));
}

/*
 * glp_free_env() frees other users' problems too. So it is only for a jump out of GLPK, after which
 * nothing else can free the solver's work, and GLPK's manual allows no other call.
 */
void
lp_abandon(void)
{
	if (!solver.is_borrowed)
		return;
	if (solver.is_interrupted)
		glp_free_env();
	else
	{
		if (solver.problem)
			glp_delete_prob(solver.problem);
		glp_mem_limit(INT_MAX);
		glp_error_hook(NULL, NULL);
		glp_term_hook(NULL, NULL);
		glp_term_out(solver.had_output);
	}
	memset(&solver, 0, sizeof(solver));
}

/* GLPK takes NaN, and reports an optimum. */
static void
check_numbers(bool are_valid)
{
	if (!are_valid)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("a number in the linear program is out of range"),
		        errhint("Scale utility and loss to smaller numbers."));
}

static int
bound_type(double low, double high)
{
	check_numbers(low <= high && low < INFINITY && high > -INFINITY);
	if (isinf(low))
		return isinf(high) ? GLP_FR : GLP_UP;
	if (isinf(high))
		return GLP_LO;
	return low == high ? GLP_FX : GLP_DB;
}

Lp *
lp_create(int columns)
{
	Lp *lp = WORK_ALLOC(Lp, 1);

	lp->indexes = WORK_ALLOC(int, columns + 1);
	lp->values = WORK_ALLOC(double, columns + 1);
	borrow_solver();
	lp->problem = solver.problem = glp_create_prob();
	glp_add_cols(lp->problem, columns);
	for (int column = 0; column < columns; column++)
		lp_set_column(lp, column, 0, 0, INFINITY);
	return lp;
}

void
lp_free(Lp *lp)
{
	lp_abandon();
	work_free(lp->indexes);
	work_free(lp->values);
	work_free(lp);
}

void
lp_set_column(Lp *lp, int column, double cost, double low, double high)
{
	CHECK_FOR_INTERRUPTS();
	check_numbers(isfinite(cost));
	glp_set_obj_coef(lp->problem, column + 1, cost);
	glp_set_col_bnds(lp->problem, column + 1, bound_type(low, high), low, high);
}

int
lp_add_row(Lp *lp, int count, const int *columns, const double *values, double low, double high)
{
	CHECK_FOR_INTERRUPTS();
	Assert(count <= glp_get_num_cols(lp->problem));
	for (int i = 0; i < count; i++)
	{
		check_numbers(isfinite(values[i]));
		lp->indexes[i + 1] = (columns ? columns[i] : i) + 1;
		lp->values[i + 1] = values[i];
	}

	int row = glp_add_rows(lp->problem, 1);

	glp_set_row_bnds(lp->problem, row, bound_type(low, high), low, high);
	glp_set_mat_row(lp->problem, row, count, lp->indexes, lp->values);
	return row - 1;
}

int
lp_row_count(const Lp *lp)
{
	return glp_get_num_rows(lp->problem);
}

bool
lp_row_is_slack(const Lp *lp, int row)
{
	return glp_get_row_stat(lp->problem, row + 1) == GLP_BS;
}

void
lp_drop_rows(Lp *lp, int count, const int *rows)
{
	if (count == 0)
		return;

	int *numbers = palloc((count + 1) * sizeof(int));

	for (int i = 0; i < count; i++)
		numbers[i + 1] = rows[i] + 1;
	glp_del_rows(lp->problem, count, numbers);
	pfree(numbers);
}

bool
lp_solve(Lp *lp)
{
	glp_smcp settings;

	glp_init_smcp(&settings);
	settings.meth = GLP_DUALP;
	settings.msg_lev = GLP_MSG_ON;
	settings.out_frq = INTERRUPT_EVERY_MS;
	settings.it_lim = MIN_PIVOTS + PIVOTS_PER_ROW * lp_row_count(lp);

	int code = glp_simplex(lp->problem, &settings);

	/* Rounding can spoil a basis that many solves have passed on. */
	if (code != 0 && code != GLP_EITLIM)
	{
		glp_std_basis(lp->problem);
		code = glp_simplex(lp->problem, &settings);
	}
	return code == 0 && glp_get_status(lp->problem) == GLP_OPT;
}

double
lp_objective(const Lp *lp)
{
	return glp_get_obj_val(lp->problem);
}

double
lp_value(const Lp *lp, int column)
{
	return glp_get_col_prim(lp->problem, column + 1);
}

double
lp_price(const Lp *lp, int row)
{
	return glp_get_row_dual(lp->problem, row + 1);
}
