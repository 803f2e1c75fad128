#include "core/forest/forest.h"

#include <math.h>

#include "core/base/work.h"

Tree *
forest_add_tree(Forest *forest, int nodes, int output)
{
	work_check_interrupts();
	if (forest->count == forest->capacity)
	{
		forest->capacity = 2 * forest->capacity + 16;
		forest->trees = forest->trees ? work_resize(forest->trees, forest->capacity, sizeof(Tree))
		                              : WORK_ALLOC(Tree, forest->capacity);
	}
	forest->trees[forest->count] = (Tree){WORK_ALLOC(TreeNode, nodes), nodes, output, 1};
	return &forest->trees[forest->count++];
}

void
forest_fill_empty(Forest *forest)
{
	if (forest->count == 0)
		*forest_add_tree(forest, 1, 0)->nodes =
		    (TreeNode){NO_CHILD, NO_CHILD, .numbers = WORK_ALLOC(double, 1)};
}

static int
highest(const double *values, int count)
{
	int best = 0;

	for (int i = 1; i < count; i++)
		best = values[i] > values[best] ? i : best;
	return best;
}

static double
linked(Link link, double margin)
{
	switch (link)
	{
		case LINK_LOGISTIC:
			return 1 / (1 + exp(-margin));
		case LINK_EXP:
			return exp(margin);
		case LINK_SOFTPLUS:
			return fmax(margin, 0) + log1p(exp(-fabs(margin)));
		case LINK_SQUARE:
			return margin * fabs(margin);
		default:
			return margin;
	}
}

void
forest_apply_link(const Forest *forest, double *scores)
{
	if (forest->link == LINK_SOFTMAX)
	{
		double most = scores[highest(scores, forest->outputs)];
		double total = 0;

		for (int i = 0; i < forest->outputs; i++)
			total += scores[i] = exp(scores[i] - most);
		for (int i = 0; i < forest->outputs; i++)
			scores[i] /= total;
	}
	else
		for (int i = 0; i < forest->outputs; i++)
			scores[i] = linked(forest->link, scores[i]);
	if (forest_outcomes(forest) > forest->outputs)
	{
		scores[1] = scores[0];
		scores[0] = 1 - scores[1];
	}
}

int
forest_class(const Forest *forest, const double *margins)
{
	if (forest->outputs > 1)
		return highest(margins, forest->outputs);
	return margins[0] > (forest->link == LINK_LOGISTIC ? 0 : 0.5);
}
