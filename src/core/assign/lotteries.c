#include "core/assign/lotteries.h"

#include <float.h>
#include <math.h>

#include "core/assign/guess.h"
#include "core/assign/repair.h"
#include "core/base/magnitude.h"
#include "core/base/work.h"
#include "core/envy/envy.h"
#include "core/lp/lp.h"

/* The solver's tolerances are absolute, and 1e-7 of a probability is too coarse for the audit. */
#define PROBABILITY_SCALE 4096.0
#define COST_SCALE 1000.0

/* A share of a lottery, or of an agent's span of utility, that is only the solver's rounding. */
#define NOISE 1e-13

/* Past the tolerance by this share of the span, envy gets a row. */
#define VIOLATION (ENVY_SLACK / 10)

/* An outcome that costs this many times the whole allocation is as good as forbidden. */
#define FORBIDDING 1000

/* Of missing the bounds on shares, against every cohort's highest cost. */
#define MISS_PRICE 1e4

/* With fewer, the guess is too rough, and the program quick without it. */
#define MIN_GUESSED_COHORTS 100

#define ROWS_PER_ROUND 3 /* for each agent */
#define SLACK_ROUNDS 2   /* before a row is dropped */
#define MAX_DROPS 3      /* of one row, so that the rounds must end */

typedef struct EnvyConstraint
{
	bool has_row;
	uint8_t slack_rounds;
	uint8_t drops;
} EnvyConstraint;

typedef struct Program
{
	const AssignProblem *problem;
	Lp *lp;
	double price; /* of envy, against the highest cost; infinite if there may be none */
	ScaledUtility *scaled_utilities;
	const double **cohort_utilities; /* the utility of one agent in each cohort */
	EnvyConstraint *pairs;           /* [agent][cohort] */
	EnvyConstraint **row_pairs;      /* for each row after the fixed ones */
	int fixed_rows;                  /* the cohorts' own, and those of the shares */
	double *costs;
	double *lotteries;
	int *columns; /* one row */
	double *values;
} Program;

static ScaledUtility
scale_utility(const AssignProblem *problem, const Agent *agent)
{
	int outcomes = problem->outcomes;
	double magnitude = fmax(largest_magnitude(agent->utility, outcomes), DBL_MIN);
	double *utility = WORK_ALLOC(double, outcomes);
	double best = -INFINITY;
	double span = DBL_MIN;

	for (int k = 0; k < outcomes; k++)
		best = fmax(best, utility[k] = agent->utility[k] / magnitude);
	for (int k = 0; k < outcomes; k++)
		span = fmax(span, best - utility[k]);
	for (int k = 0; k < outcomes; k++)
		utility[k] = best - utility[k] > NOISE ? (utility[k] - best) / span : 0;
	return (ScaledUtility){.utility = utility, .tolerance = problem->tolerance / magnitude / span};
}

/* The column `miss` lets the bounds be missed, so that a solution says how near one can come. */
static void
add_share_rows(const Program *program, int miss)
{
	const AssignProblem *problem = program->problem;
	int cohorts = problem->cohorts;
	int *columns = WORK_ALLOC(int, cohorts + 1);
	double *values = WORK_ALLOC(double, cohorts + 1);
	double mean_size = assign_people(problem) / cohorts;

	lp_set_column(program->lp, miss, COST_SCALE * MISS_PRICE, 0, INFINITY);
	columns[cohorts] = miss;
	for (int i = 0; i < problem->count; i++)
		values[problem->agents[i].cohort] += (double) problem->agents[i].copies / mean_size;
	for (int k = 0; k < problem->outcomes; k++)
	{
		for (int cohort = 0; cohort < cohorts; cohort++)
			columns[cohort] = cohort * problem->outcomes + k;
		values[cohorts] = -1;
		lp_add_row(program->lp, cohorts + 1, columns, values, -INFINITY,
		           problem->shares->most[k] * cohorts * PROBABILITY_SCALE);
		values[cohorts] = 1;
		lp_add_row(program->lp, cohorts + 1, columns, values,
		           problem->shares->least[k] * cohorts * PROBABILITY_SCALE, INFINITY);
	}
}

static void
set_cost(const Program *program, int column)
{
	bool is_barred = isinf(program->costs[column]);

	lp_set_column(program->lp, column, is_barred ? 0 : COST_SCALE * program->costs[column], 0,
	              is_barred ? 0 : INFINITY);
}

static Program
begin_program(const AssignProblem *problem, double price)
{
	int outcomes = problem->outcomes;
	Program program = {.problem = problem,
	                   .price = price,
	                   .scaled_utilities = WORK_ALLOC(ScaledUtility, problem->count),
	                   .cohort_utilities = WORK_ALLOC(const double *, problem->cohorts),
	                   .pairs =
	                       work_alloc(problem->count, problem->cohorts * sizeof(EnvyConstraint)),
	                   .row_pairs = WORK_ALLOC(EnvyConstraint *, 1),
	                   .costs = assign_costs(problem),
	                   .lotteries = work_alloc(problem->cohorts, outcomes * sizeof(double)),
	                   .columns = WORK_ALLOC(int, 2 * outcomes + 1),
	                   .values = WORK_ALLOC(double, 2 * outcomes + 1)};

	for (int i = 0; i < problem->count; i++)
	{
		work_check_interrupts();
		program.scaled_utilities[i] = scale_utility(problem, &problem->agents[i]);
		program.cohort_utilities[problem->agents[i].cohort] = program.scaled_utilities[i].utility;
	}

	int columns = problem->cohorts * outcomes + (isinf(price) ? 0 : problem->count);

	program.lp = lp_create(columns + (problem->shares != NULL));
	for (int i = 0; i < problem->count && !isinf(price); i++)
		lp_set_column(program.lp, problem->cohorts * outcomes + i, COST_SCALE * sqrt(price), 0,
		              INFINITY);
	for (int cohort = 0; cohort < problem->cohorts; cohort++)
	{
		for (int k = 0; k < outcomes; k++)
		{
			int column = cohort * outcomes + k;

			set_cost(&program, column);
			program.columns[k] = column;
			program.values[k] = 1;
		}
		lp_add_row(program.lp, outcomes, program.columns, program.values, PROBABILITY_SCALE,
		           PROBABILITY_SCALE);
	}
	if (problem->shares)
		add_share_rows(&program, columns);
	program.fixed_rows = lp_row_count(program.lp);
	return program;
}

static void
read_lotteries(Program *program)
{
	int outcomes = program->problem->outcomes;

	for (int cohort = 0; cohort < program->problem->cohorts; cohort++)
	{
		double *lottery = program->lotteries + cohort * outcomes;
		double sum = 0;

		work_check_interrupts();
		for (int k = 0; k < outcomes; k++)
		{
			double value = lp_value(program->lp, cohort * outcomes + k);

			lottery[k] =
			    value > NOISE * PROBABILITY_SCALE && !isinf(program->costs[cohort * outcomes + k])
			        ? value
			        : 0;
			sum += lottery[k];
		}
		for (int k = 0; k < outcomes; k++)
			lottery[k] /= sum;
	}
}

static void
drop_slack_rows(Program *program)
{
	int fixed = program->fixed_rows;
	int rows = lp_row_count(program->lp);
	int *dropped = WORK_ALLOC(int, rows);
	int count = 0;

	for (int row = fixed; row < rows; row++)
	{
		EnvyConstraint *pair = program->row_pairs[row - fixed];
		bool may_drop = pair->drops < MAX_DROPS && lp_row_is_slack(program->lp, row);

		pair->slack_rounds = may_drop ? pair->slack_rounds + 1 : 0;
		if (pair->slack_rounds < SLACK_ROUNDS)
			program->row_pairs[row - fixed - count] = pair;
		else
		{
			*pair = (EnvyConstraint){.drops = pair->drops + 1};
			dropped[count++] = row;
		}
	}
	lp_drop_rows(program->lp, count, dropped);
	work_free(dropped);
}

static EnvyConstraint *
pair_of(const Program *program, int agent, int cohort)
{
	return &program->pairs[(size_t) agent * program->problem->cohorts + cohort];
}

static void
add_envy_row(Program *program, int agent, int envied)
{
	const AssignProblem *problem = program->problem;
	const ScaledUtility *scaled = &program->scaled_utilities[agent];
	int outcomes = problem->outcomes;

	for (int k = 0; k < outcomes; k++)
	{
		program->columns[k] = envied * outcomes + k;
		program->values[k] = scaled->utility[k];
		program->columns[outcomes + k] = problem->agents[agent].cohort * outcomes + k;
		program->values[outcomes + k] = -scaled->utility[k];
	}
	/* The price is split between this entry and the column's cost, so that neither is extreme. */
	program->columns[2 * outcomes] = problem->cohorts * outcomes + agent;
	program->values[2 * outcomes] = -1 / sqrt(program->price);

	int row = lp_add_row(program->lp, 2 * outcomes + !isinf(program->price), program->columns,
	                     program->values, -INFINITY, scaled->tolerance * PROBABILITY_SCALE);
	EnvyConstraint *pair = pair_of(program, agent, envied);

	pair->has_row = true;
	program->row_pairs[row - program->fixed_rows] = pair;
}

static double
utility_of_cohort(const Program *program, const ScaledUtility *scaled, int cohort)
{
	int outcomes = program->problem->outcomes;

	return expected_value(scaled->utility, program->lotteries + cohort * outcomes, outcomes);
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
 * The rows that bind in the end are mostly between people of similar utilities, so those go first.
 * That takes a third fewer pivots than going by envy alone. Returns whether it added any.
 */
static bool
add_violated_rows(Program *program, int agent)
{
	const AssignProblem *problem = program->problem;
	const ScaledUtility *scaled = &program->scaled_utilities[agent];
	double own = utility_of_cohort(program, scaled, problem->agents[agent].cohort);
	double priorities[ROWS_PER_ROUND + 1] = {};
	int cohorts[ROWS_PER_ROUND + 1] = {};

	for (int cohort = 0; cohort < problem->cohorts; cohort++)
	{
		double envy = utility_of_cohort(program, scaled, cohort) - own;

		if (envy <= scaled->tolerance + VIOLATION || pair_of(program, agent, cohort)->has_row)
			continue;

		double priority = (envy - scaled->tolerance) /
		                  (squared_distance(scaled->utility, program->cohort_utilities[cohort],
		                                    problem->outcomes) +
		                   VIOLATION);
		int rank = ROWS_PER_ROUND;

		for (; rank > 0 && priority > priorities[rank - 1]; rank--)
		{
			priorities[rank] = priorities[rank - 1];
			cohorts[rank] = cohorts[rank - 1];
		}
		priorities[rank] = priority;
		cohorts[rank] = cohort;
	}
	for (int rank = 0; rank < ROWS_PER_ROUND && priorities[rank] > 0; rank++)
		add_envy_row(program, agent, cohorts[rank]);
	return priorities[0] > 0;
}

/* Returns how many agents got new rows. */
static int
run_round(Program *program)
{
	const AssignProblem *problem = program->problem;
	int envious = 0;

	read_lotteries(program);
	drop_slack_rows(program);
	program->row_pairs = work_resize(
	    program->row_pairs, lp_row_count(program->lp) + (size_t) problem->count * ROWS_PER_ROUND,
	    sizeof(EnvyConstraint *));
	for (int agent = 0; agent < problem->count; agent++)
	{
		work_check_interrupts();
		envious += add_violated_rows(program, agent);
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
	int columns = program->problem->cohorts * program->problem->outcomes;
	double *costs = program->costs;
	double total = 0;
	double highest = 0;

	for (int i = 0; i < columns; i++)
		total += program->lotteries[i] > 0 ? costs[i] * program->lotteries[i] : 0;
	for (int i = 0; i < columns; i++)
		if (program->lotteries[i] > 0 || costs[i] <= FORBIDDING * total)
			highest = fmax(highest, costs[i]);
	if (total == 0 || highest == 0 || highest * FORBIDDING > 1)
		return false;
	for (int i = 0; i < columns; i++)
	{
		costs[i] = costs[i] > highest ? INFINITY : costs[i] / highest;
		set_cost(program, i);
	}
	return true;
}

static void
add_guessed_rows(Program *program)
{
	PricedPair *pairs;
	int count =
	    guess_binding_pairs(program->problem, program->scaled_utilities, program->costs, &pairs);

	program->row_pairs = work_resize(program->row_pairs, count + 1, sizeof(EnvyConstraint *));
	for (int i = 0; i < count; i++)
		add_envy_row(program, pairs[i].envier, pairs[i].envied);
	work_free(pairs);
}

/* Giving everyone their favourite is always feasible, so only rounding can make this fail. */
static bool
solve(Program *program)
{
	int count = program->problem->count;

	if (program->problem->cohorts >= MIN_GUESSED_COHORTS)
		add_guessed_rows(program);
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

	for (const Agent *agent = problem->agents; agent < problem->agents + problem->count; agent++)
	{
		const double *utility = agent->utility;
		double own =
		    expected_value(utility, lotteries + (size_t) agent->cohort * outcomes, outcomes);
		double limit = assign_envy_limit(problem, utility_slack(utility, outcomes), own);

		work_check_interrupts();
		for (size_t cohort = 0; cohort < (size_t) problem->cohorts; cohort++)
			if (expected_value(utility, lotteries + cohort * outcomes, outcomes) - own > limit)
				return true;
	}
	return false;
}

static bool
has_rules(const AssignProblem *problem)
{
	for (int i = 0; i < problem->count; i++)
		if (isinf(largest_magnitude(problem->agents[i].loss, problem->outcomes)))
			return true;
	return problem->shares;
}

/*
 * Utilities that differ only from about their seventh digit on need pivots too small for the
 * solver. If it fails, envy is allowed at a price, which avoids those pivots. The traces of envy
 * that this lets through are then repaired.
 */
double *
assign_lotteries(const AssignProblem *problem, double *repair_cost)
{
	static const double prices[] = {INFINITY, 1e5, 1e3, 10};

	for (size_t i = 0; i < sizeof(prices) / sizeof(prices[0]); i++)
	{
		Program program = begin_program(problem, prices[i]);
		bool solved = solve(&program);

		lp_free(program.lp);
		if (!solved)
			continue;

		bool needs_repair = leaves_envy(problem, program.lotteries);

		/* The repair hands out other people's lotteries, which could break a rule. */
		if (needs_repair && has_rules(problem))
			return NULL;
		*repair_cost = needs_repair ? assign_repair(problem, program.lotteries) : NAN;
		return program.lotteries;
	}
	return NULL;
}
