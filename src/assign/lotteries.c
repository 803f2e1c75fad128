/*
 * The linear program: a column for each seat's each outcome, and a row for each claimant and each
 * other seat. Few of those rows matter, so they are added as they are violated and dropped again.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "assign/assign.h"
#include "base/magnitude.h"
#include "base/work.h"
#include "envy/envy.h"
#include "lp/lp.h"

/* The solver's tolerances are absolute, and 1e-7 of a probability is too coarse for the audit. */
#define CERTAINTY 4096.0
#define HIGHEST_COST 1000.0

/* A share of a lottery, or of a claimant's span of utility, that is only the solver's rounding. */
#define NOISE 1e-13

/* Past the tolerance by this share of the span, envy gets a row. */
#define VIOLATION (ENVY_SLACK / 10)

/* An outcome that costs this many times the whole allocation is as good as forbidden. */
#define FORBIDDING 1000

#define ROWS_PER_ROUND 3 /* for each claimant */
#define SLACK_ROUNDS 2   /* before a row is dropped */
#define MOST_DROPS 3     /* of one row, so that the rounds must end */

typedef struct Pair
{
	bool has_row;
	uint8 slack_rounds;
	uint8 drops;
} Pair;

/* A claimant's utility, scaled to run from -1 to 0, and the tolerance in those units. */
typedef struct Taste
{
	double *utility;
	double tolerance;
} Taste;

typedef struct Program
{
	const AssignProblem *problem;
	Lp *lp;
	double price; /* of envy, against the highest cost; infinite if there may be none */
	Taste *tastes;
	const double **seat_tastes; /* the utility of one claimant on each seat */
	Pair *pairs;                /* [claimant][seat] */
	Pair **row_pairs;           /* for each row after the seats' own */
	double *costs;
	double *lotteries;
	int *columns; /* one row */
	double *values;
} Program;

static Taste
scaled_taste(const AssignProblem *problem, const Claimant *claimant)
{
	int outcomes = problem->outcomes;
	double magnitude = fmax(largest_magnitude(claimant->utility, outcomes), DBL_MIN);
	double *utility = WORK_ALLOC(double, outcomes);
	double best = -INFINITY;
	double span = DBL_MIN;

	for (int k = 0; k < outcomes; k++)
		best = fmax(best, utility[k] = claimant->utility[k] / magnitude);
	for (int k = 0; k < outcomes; k++)
		span = fmax(span, best - utility[k]);
	for (int k = 0; k < outcomes; k++)
		utility[k] = best - utility[k] > NOISE ? (utility[k] - best) / span : 0;
	return (Taste){.utility = utility, .tolerance = problem->tolerance / magnitude / span};
}

static Program
begin_program(const AssignProblem *problem, double price)
{
	int outcomes = problem->outcomes;
	Program program = {.problem = problem,
	                   .price = price,
	                   .tastes = WORK_ALLOC(Taste, problem->count),
	                   .seat_tastes = WORK_ALLOC(const double *, problem->seats),
	                   .pairs = work_alloc(problem->count, problem->seats * sizeof(Pair)),
	                   .row_pairs = WORK_ALLOC(Pair *, 1),
	                   .costs = assign_costs(problem),
	                   .lotteries = work_alloc(problem->seats, outcomes * sizeof(double)),
	                   .columns = WORK_ALLOC(int, 2 * outcomes + 1),
	                   .values = WORK_ALLOC(double, 2 * outcomes + 1)};

	for (int i = 0; i < problem->count; i++)
	{
		work_check_interrupts();
		program.tastes[i] = scaled_taste(problem, &problem->claimants[i]);
		program.seat_tastes[problem->claimants[i].seat] = program.tastes[i].utility;
	}
	program.lp = lp_create(problem->seats * outcomes + (isinf(price) ? 0 : problem->count));
	for (int i = 0; i < problem->count && !isinf(price); i++)
		lp_set_column(program.lp, problem->seats * outcomes + i, HIGHEST_COST * sqrt(price), 0,
		              INFINITY);
	for (int seat = 0; seat < problem->seats; seat++)
	{
		for (int k = 0; k < outcomes; k++)
		{
			int column = seat * outcomes + k;

			lp_set_column(program.lp, column, HIGHEST_COST * program.costs[column], 0, INFINITY);
			program.columns[k] = column;
			program.values[k] = 1;
		}
		lp_add_row(program.lp, outcomes, program.columns, program.values, CERTAINTY, CERTAINTY);
	}
	return program;
}

static void
read_lotteries(Program *program)
{
	int outcomes = program->problem->outcomes;

	for (int seat = 0; seat < program->problem->seats; seat++)
	{
		double *lottery = program->lotteries + seat * outcomes;
		double sum = 0;

		work_check_interrupts();
		for (int k = 0; k < outcomes; k++)
		{
			double value = lp_value(program->lp, seat * outcomes + k);

			lottery[k] = value > NOISE * CERTAINTY ? value : 0;
			sum += lottery[k];
		}
		for (int k = 0; k < outcomes; k++)
			lottery[k] /= sum;
	}
}

static void
drop_slack_rows(Program *program)
{
	int seats = program->problem->seats;
	int rows = lp_row_count(program->lp);
	int *dropped = WORK_ALLOC(int, rows);
	int count = 0;

	for (int row = seats; row < rows; row++)
	{
		Pair *pair = program->row_pairs[row - seats];
		bool may_drop = pair->drops < MOST_DROPS && lp_row_is_slack(program->lp, row);

		pair->slack_rounds = may_drop ? pair->slack_rounds + 1 : 0;
		if (pair->slack_rounds < SLACK_ROUNDS)
			program->row_pairs[row - seats - count] = pair;
		else
		{
			*pair = (Pair){.drops = pair->drops + 1};
			dropped[count++] = row;
		}
	}
	lp_drop_rows(program->lp, count, dropped);
	work_free(dropped);
}

static Pair *
pair_of(const Program *program, int claimant, int seat)
{
	return &program->pairs[(size_t) claimant * program->problem->seats + seat];
}

static void
add_envy_row(Program *program, int claimant, int envied)
{
	const AssignProblem *problem = program->problem;
	const Taste *taste = &program->tastes[claimant];
	int outcomes = problem->outcomes;

	for (int k = 0; k < outcomes; k++)
	{
		program->columns[k] = envied * outcomes + k;
		program->values[k] = taste->utility[k];
		program->columns[outcomes + k] = problem->claimants[claimant].seat * outcomes + k;
		program->values[outcomes + k] = -taste->utility[k];
	}
	/* The price is split between this entry and the column's cost, so that neither is extreme. */
	program->columns[2 * outcomes] = problem->seats * outcomes + claimant;
	program->values[2 * outcomes] = -1 / sqrt(program->price);

	int row = lp_add_row(program->lp, 2 * outcomes + !isinf(program->price), program->columns,
	                     program->values, -INFINITY, taste->tolerance * CERTAINTY);
	Pair *pair = pair_of(program, claimant, envied);

	pair->has_row = true;
	program->row_pairs[row - problem->seats] = pair;
}

static double
utility_of_seat(const Program *program, const Taste *taste, int seat)
{
	int outcomes = program->problem->outcomes;

	return expected_value(taste->utility, program->lotteries + seat * outcomes, outcomes);
}

static double
squared_distance(const double *a, const double *b, int count)
{
	double sum = 0;

	for (int k = 0; k < count; k++)
		sum += (a[k] - b[k]) * (a[k] - b[k]);
	return sum;
}

/*
 * The rows that bind in the end are mostly between people of like taste, so those go first.
 * That takes a third fewer pivots than going by envy alone. Returns whether it added any.
 */
static bool
add_violated_rows(Program *program, int claimant)
{
	const AssignProblem *problem = program->problem;
	const Taste *taste = &program->tastes[claimant];
	double own = utility_of_seat(program, taste, problem->claimants[claimant].seat);
	double urgencies[ROWS_PER_ROUND + 1] = {0};
	int seats[ROWS_PER_ROUND + 1] = {0};

	for (int seat = 0; seat < problem->seats; seat++)
	{
		double envy = utility_of_seat(program, taste, seat) - own;

		if (envy <= taste->tolerance + VIOLATION || pair_of(program, claimant, seat)->has_row)
			continue;

		double urgency =
		    (envy - taste->tolerance) /
		    (squared_distance(taste->utility, program->seat_tastes[seat], problem->outcomes) +
		     VIOLATION);
		int rank = ROWS_PER_ROUND;

		for (; rank > 0 && urgency > urgencies[rank - 1]; rank--)
		{
			urgencies[rank] = urgencies[rank - 1];
			seats[rank] = seats[rank - 1];
		}
		urgencies[rank] = urgency;
		seats[rank] = seat;
	}
	for (int rank = 0; rank < ROWS_PER_ROUND && urgencies[rank] > 0; rank++)
		add_envy_row(program, claimant, seats[rank]);
	return urgencies[0] > 0;
}

/* Returns how many claimants got new rows. */
static int
run_round(Program *program)
{
	const AssignProblem *problem = program->problem;
	int envious = 0;

	read_lotteries(program);
	drop_slack_rows(program);
	program->row_pairs = work_resize(
	    program->row_pairs, lp_row_count(program->lp) + (size_t) problem->count * ROWS_PER_ROUND,
	    sizeof(Pair *));
	for (int claimant = 0; claimant < problem->count; claimant++)
	{
		work_check_interrupts();
		envious += add_violated_rows(program, claimant);
	}
	return envious;
}

/*
 * People forbid an outcome with a huge loss, beside which the solver cannot tell the others apart.
 * Once a solution does without such outcomes, this bars them and scales up the rest.
 */
static bool
bar_forbidden_outcomes(Program *program)
{
	int columns = program->problem->seats * program->problem->outcomes;
	double *costs = program->costs;
	double total = 0;
	double highest = 0;

	for (int i = 0; i < columns; i++)
		total += program->lotteries[i] > 0 ? costs[i] * program->lotteries[i] : 0;
	for (int i = 0; i < columns; i++)
		if (program->lotteries[i] > 0 || costs[i] <= FORBIDDING * total)
			highest = fmax(highest, costs[i]);
	if (total == 0 || highest * FORBIDDING > 1)
		return false;
	for (int i = 0; i < columns; i++)
	{
		costs[i] = costs[i] > highest ? INFINITY : costs[i] / highest;
		if (isinf(costs[i]))
			lp_set_column(program->lp, i, 0, 0, 0);
		else
			lp_set_column(program->lp, i, HIGHEST_COST * costs[i], 0, INFINITY);
	}
	return true;
}

/* One lottery for everyone is always feasible, so only rounding can make this fail. */
static bool
solve(Program *program)
{
	int count = program->problem->count;

	while (lp_solve(program->lp))
	{
		int envious = run_round(program);

		work_progress("free of envy", count - envious, count);
		if (envious == 0 && !(isinf(program->price) && bar_forbidden_outcomes(program)))
			return true;
	}
	return false;
}

/* In the utilities as given: the solver cannot see a difference that is tiny beside their span. */
static bool
leaves_envy(const AssignProblem *problem, const double *lotteries)
{
	int outcomes = problem->outcomes;

	for (const Claimant *claimant = problem->claimants;
	     claimant < problem->claimants + problem->count; claimant++)
	{
		const double *utility = claimant->utility;
		double own =
		    expected_value(utility, lotteries + (size_t) claimant->seat * outcomes, outcomes);
		double limit = assign_envy_limit(problem, utility_slack(utility, outcomes), own);

		work_check_interrupts();
		for (size_t seat = 0; seat < (size_t) problem->seats; seat++)
			if (expected_value(utility, lotteries + seat * outcomes, outcomes) - own > limit)
				return true;
	}
	return false;
}

/*
 * Utilities that differ only from about their seventh digit on need pivots too small for the
 * solver. A price on envy avoids those, and the traces of envy that it lets pass are then repaired.
 */
double *
assign_lotteries(const AssignProblem *problem)
{
	static const double prices[] = {INFINITY, 1e5, 1e3, 10};

	for (size_t i = 0; i < lengthof(prices); i++)
	{
		Program program = begin_program(problem, prices[i]);
		bool solved = solve(&program);

		lp_free(program.lp);
		if (solved && leaves_envy(problem, program.lotteries))
			assign_repair(problem, program.lotteries);
		if (solved)
			return program.lotteries;
	}
	ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
	        errmsg("the solver found no optimum"), errhint("Round utility to fewer digits."));
}
