/* The only file that calls GLPK. */
#include "postgres.h"

#include <glpk.h>
#include <limits.h>
#include <math.h>

#include "miscadmin.h"
#include "utils/memutils.h"

#include "lp/lp.h"
#include "pg/settings.h"

#define MEGABYTE (1024.0 * 1024.0)
#define INTERRUPT_EVERY_MS 20

/* A solve takes about a pivot for each row. Far past that, it is going round in circles. */
#define PIVOTS_PER_ROW 10
#define FEWEST_PIVOTS 1000

struct Lp
{
	glp_prob *problem;
	MemoryContext memory;
	MemoryContextCallback on_free;
	int *indexes; /* one row, numbered from 1 as GLPK wants */
	double *values;
	char failure[200];
};

/* After an error, a program's memory context can outlive the start of the next program. */
static Lp *current_lp;

static void
free_solver(void *lp)
{
	if (lp != current_lp)
		return;
	current_lp = NULL;
	glp_free_env();
}

/* Simplex has no callback, but its progress lines come here. */
static int
take_output(void *argument, const char *line)
{
	Lp *lp = argument;

	if (!glp_at_error())
		CHECK_FOR_INTERRUPTS();
	else if (lp->failure[0] == '\0')
		snprintf(lp->failure, sizeof(lp->failure), "%.*s", (int) strcspn(line, "\n"), line);
	return true;
}

/* GLPK would call abort() if this returned. */
static void
raise_failure(void *argument)
{
	Lp *lp = argument;

	if (strstr(lp->failure, "limit exceeded"))
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("the solver needs more memory than envyfree.max_memory, which is %.0f MB",
		               max_memory_bytes() / MEGABYTE),
		        errhint("Raise envyfree.max_memory, or use fewer rows with TABLESAMPLE."));
	ereport(ERROR,
	        errcode(strstr(lp->failure, "no memory") ? ERRCODE_OUT_OF_MEMORY
	                                                 : ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
	        errmsg("the solver failed"), errdetail("GLPK said: %s.", lp->failure));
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
	double used = (double) MemoryContextMemAllocated(CurrentMemoryContext, true);
	double megabytes_left = (max_memory_bytes() - used) / MEGABYTE;
	MemoryContext memory =
	    AllocSetContextCreate(CurrentMemoryContext, "envyfree solver", ALLOCSET_SMALL_SIZES);
	Lp *lp = MemoryContextAllocZero(memory, sizeof(Lp));

	lp->memory = memory;
	lp->indexes = MemoryContextAlloc(memory, (columns + 1) * sizeof(int));
	lp->values = MemoryContextAlloc(memory, (columns + 1) * sizeof(double));
	lp->on_free = (MemoryContextCallback){.func = free_solver, .arg = lp};
	MemoryContextRegisterResetCallback(memory, &lp->on_free);

	glp_free_env();
	if (glp_init_env() != 0)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("could not start the solver"));
	current_lp = lp;
	glp_term_hook(take_output, lp);
	glp_error_hook(raise_failure, lp);
	glp_mem_limit((int) fmax(1, fmin(megabytes_left, INT_MAX)));

	lp->problem = glp_create_prob();
	glp_add_cols(lp->problem, columns);
	for (int column = 0; column < columns; column++)
		lp_set_column(lp, column, 0, 0, INFINITY);
	return lp;
}

void
lp_free(Lp *lp)
{
	MemoryContextDelete(lp->memory);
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
	settings.it_lim = FEWEST_PIVOTS + PIVOTS_PER_ROW * lp_row_count(lp);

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
