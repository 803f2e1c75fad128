#include "core/boost/boost.h"

#include <math.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/work.h"

#define MIN_CHANCE 1e-12
#define MIN_STANDARD_ERRORS 3

const BoostSettings boost_defaults = {.max_rounds = 1000,
                                      .max_leaves = 31,
                                      .min_leaf_rows = 20,
                                      .learning_rate = 0.1,
                                      .patience = 15};

/* Numbers are centred and scaled, so that their squares stay in range. */
typedef struct Booster
{
	const BoostTask *task;
	Grower grower;
	int *training;
	int training_count;
	double centre;
	double scale;
	double weight_scale; /* which gives the weights a mean of 1 */
	double *base;
	double *margins;     /* by output, and then by row */
	Gradient *gradients; /* likewise */
} Booster;

static bool
is_held(const BoostTask *task, int row)
{
	return row >= task->first_held && row - task->first_held < task->held_count;
}

static inline double
weight_of(const Booster *booster, int row)
{
	return booster->task->weights ? booster->task->weights[row] * booster->weight_scale : 1;
}

static void
find_scales(Booster *booster)
{
	const BoostTask *task = booster->task;
	double total = 0;
	double reach = 0;

	for (int i = 0; i < booster->training_count; i++)
		total += task->weights ? task->weights[booster->training[i]] : 1;
	booster->weight_scale = total > 0 ? booster->training_count / total : 1;
	for (int i = 0; i < booster->training_count && task->loss == BOOST_SQUARED; i++)
		booster->centre += task->targets[booster->training[i]] *
		                   (weight_of(booster, booster->training[i]) / booster->training_count);
	for (int i = 0; i < booster->training_count && task->loss == BOOST_SQUARED; i++)
		reach +=
		    fabs(task->targets[booster->training[i]] - booster->centre) / booster->training_count;
	booster->scale = reach > 0 ? reach : 1;
}

/* Half a row of each class keeps one that never occurs from a margin of minus infinity. */
static void
find_base(Booster *booster)
{
	const BoostTask *task = booster->task;
	double shares[MAX_OUTCOMES] = {};

	if (task->loss == BOOST_SQUARED)
		return;
	for (int i = 0; i < booster->training_count; i++)
		shares[(int) task->targets[booster->training[i]]] +=
		    weight_of(booster, booster->training[i]);
	for (int output = 0; output < task->outputs; output++)
		booster->base[output] =
		    task->loss == BOOST_LOGISTIC
		        ? log((shares[1] + 0.5) / (shares[0] + 0.5))
		        : log((shares[output] + 0.5) / (booster->training_count + 0.5 * task->outputs));
}

/* `margins` are `stride` apart. */
static void
softmax(const double *margins, size_t stride, int count, double *chances)
{
	double most = margins[0];
	double total = 0;

	for (int i = 1; i < count; i++)
		most = margins[i * stride] > most ? margins[i * stride] : most;
	for (int i = 0; i < count; i++)
		total += chances[i] = expf((float) (margins[i * stride] - most));
	for (int i = 0; i < count; i++)
		chances[i] /= total;
}

static void
find_gradients(Booster *booster)
{
	const BoostTask *task = booster->task;
	size_t rows = task->rows->count;
	double chances[MAX_OUTCOMES];

	for (int i = 0; i < booster->training_count; i++)
	{
		int row = booster->training[i];
		double weight = weight_of(booster, row);
		double target = task->targets[row];

		if (task->loss == BOOST_SQUARED)
			booster->gradients[row] =
			    weight *
			    (Gradient){booster->margins[row] - (target - booster->centre) / booster->scale, 1};
		else if (task->loss == BOOST_LOGISTIC)
		{
			double chance = 1 / (1 + (double) expf((float) -booster->margins[row]));

			booster->gradients[row] = weight * (Gradient){chance - target, chance * (1 - chance)};
		}
		else
		{
			work_check_interrupts();
			softmax(booster->margins + row, rows, task->outputs, chances);
			/* Every class moves at once, so each takes a shorter step. */
			for (int k = 0; k < task->outputs; k++)
				booster->gradients[k * rows + row] =
				    weight *
				    (Gradient){chances[k] - (k == target),
				               chances[k] * (1 - chances[k]) * task->outputs / (task->outputs - 1)};
		}
	}
}

static double
loss_of(const Booster *booster, int row, const double *margins, size_t stride)
{
	const BoostTask *task = booster->task;
	double target = task->targets[row];
	double chances[MAX_OUTCOMES];

	if (task->loss == BOOST_SQUARED)
	{
		double error = margins[0] - (target - booster->centre) / booster->scale;

		return error * error;
	}
	if (task->loss == BOOST_LOGISTIC)
		return logf(1 +
		            expf((float) fmin(target > 0 ? -margins[0] : margins[0], -log(MIN_CHANCE))));
	softmax(margins, stride, task->outputs, chances);
	return -log(fmax(chances[(int) target], MIN_CHANCE));
}

static double
held_loss(const Booster *booster)
{
	const BoostTask *task = booster->task;
	double sum = 0;

	for (int row = task->first_held; is_held(task, row); row++)
		if (!isnan(task->targets[row]))
			sum += weight_of(booster, row) *
			       loss_of(booster, row, booster->margins + row, task->rows->count);
	return sum;
}

static void
add_tree(Booster *booster, Forest *forest, int first_output, int output)
{
	const BoostTask *task = booster->task;
	Grower *grower = &booster->grower;
	double *margins = booster->margins + (size_t) output * task->rows->count;

	memcpy(grower->listed, booster->training, booster->training_count * sizeof(int));
	grow_tree(grower, booster->training_count,
	          booster->gradients + (size_t) output * task->rows->count);

	Tree *tree = forest_add_tree(forest, grower->node_count, first_output + output);
	double *values = WORK_ALLOC(double, grower->node_count);

	for (int i = 0; i < grower->node_count; i++)
	{
		const GrownNode *node = &grower->nodes[i];

		values[i] = task->settings.learning_rate * grown_value(node);
		tree->nodes[i] = node->left == NO_CHILD
		                     ? (TreeNode){NO_CHILD, NO_CHILD, .numbers = &values[i]}
		                     : grown_split(grower, node);
		for (int k = 0; k < node->count && node->left == NO_CHILD; k++)
			margins[grower->listed[node->first + k]] += values[i];
	}
	for (int row = task->first_held; is_held(task, row); row++)
		margins[row] += values[grown_leaf(grower, row) - grower->nodes];
	for (int i = 0; i < grower->node_count; i++)
		values[i] *= booster->scale;
}

static void
keep_held_margins(const Booster *booster, double *kept)
{
	const BoostTask *task = booster->task;

	for (int i = 0; i < task->held_count; i++)
		for (int output = 0; output < task->outputs; output++)
			*kept++ = booster->margins[(size_t) output * task->rows->count + task->first_held + i];
}

static void
run_rounds(Booster *booster, Forest *forest, int first_output, double *best_margins)
{
	const BoostTask *task = booster->task;
	double least = held_loss(booster);
	bool can_stop = least > 0;
	int kept = forest->count;

	keep_held_margins(booster, best_margins);
	for (int round = 0, waited = 0; round < task->settings.max_rounds &&
	                                waited < task->settings.patience && booster->training_count > 0;
	     round++)
	{
		work_progress("boosting",
		              first_output + (double) task->outputs * round / task->settings.max_rounds,
		              forest->outputs);
		find_gradients(booster);
		for (int output = 0; output < task->outputs; output++)
			add_tree(booster, forest, first_output, output);

		double loss = held_loss(booster);
		bool is_better = can_stop ? loss < least : booster->grower.node_count > 1;

		waited = is_better ? 0 : waited + 1;
		if (!is_better)
			continue;
		least = loss;
		kept = forest->count;
		keep_held_margins(booster, best_margins);
	}
	while (forest->count > kept)
		work_free(forest->trees[--forest->count].nodes);
}

static HeldLoss
summarise(const Booster *booster, const double *margins)
{
	const BoostTask *task = booster->task;
	double unit = booster->scale * booster->scale;
	HeldLoss held = {};

	for (int row = task->first_held; is_held(task, row); row++, margins += task->outputs)
	{
		if (isnan(task->targets[row]))
			continue;

		double weight = task->weights ? task->weights[row] : 1;
		double loss = weight * unit * loss_of(booster, row, margins, 1);
		double plain = weight * unit * loss_of(booster, row, booster->base, 1);

		held_loss_add(&held, &(HeldLoss){1, weight, loss, plain, (plain - loss) * (plain - loss)});
	}
	return held;
}

HeldLoss
boost(const BoostTask *task, Forest *forest, int first_output, double *held_margins)
{
	size_t rows = task->rows->count;
	Booster booster = {
	    task,
	    grower_new(task->rows, task->settings.max_leaves, task->settings.min_leaf_rows),
	    WORK_ALLOC(int, rows),
	    .base = WORK_ALLOC(double, task->outputs),
	    .margins = WORK_ALLOC(double, rows * task->outputs),
	    .gradients = WORK_ALLOC(Gradient, rows * task->outputs)};
	double *best_margins = work_alloc(task->held_count, task->outputs * sizeof(double));

	for (int row = 0; row < task->rows->count; row++)
		if (!is_held(task, row) && !isnan(task->targets[row]))
			booster.training[booster.training_count++] = row;
	find_scales(&booster);
	find_base(&booster);
	for (int output = 0; output < task->outputs; output++)
	{
		forest->base[first_output + output] = booster.centre + booster.base[output];
		for (size_t row = 0; row < rows; row++)
			booster.margins[output * rows + row] = booster.base[output];
	}
	run_rounds(&booster, forest, first_output, best_margins);

	HeldLoss held = summarise(&booster, best_margins);

	for (size_t i = 0; held_margins && i < (size_t) task->held_count * task->outputs; i++)
		held_margins[i] = booster.centre + booster.scale * best_margins[i];
	grower_free(&booster.grower);
	work_free(booster.training);
	work_free(booster.base);
	work_free(booster.margins);
	work_free(booster.gradients);
	work_free(best_margins);
	return held;
}

void
held_loss_add(HeldLoss *sum, const HeldLoss *more)
{
	*sum = (HeldLoss){sum->rows + more->rows, sum->weight + more->weight, sum->loss + more->loss,
	                  sum->plain_loss + more->plain_loss, sum->squared_gains + more->squared_gains};
}

bool
held_loss_beats_plain(const HeldLoss *held)
{
	return held->plain_loss - held->loss > MIN_STANDARD_ERRORS * sqrt(held->squared_gains);
}
