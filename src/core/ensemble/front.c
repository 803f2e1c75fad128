#include "core/ensemble/front.h"

#include <string.h>

#include "core/base/work.h"

void
subset_list(const Subset *subset, int members, int *list)
{
	int *inside = list;
	int *outside = list + subset->size;

	for (int member = 0; member < members; member++)
		*(subset_has(subset, member) ? inside++ : outside++) = member;
}

/* Along a front errors rise and changes fall. */
static int
count_with_errors_up_to(const Front *front, int64_t errors)
{
	int low = 0;

	for (int high = front->count; low < high;)
	{
		int middle = (low + high) / 2;

		if (front->points[middle].score.errors <= errors)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool
front_admits(const Front *front, SubsetScore score)
{
	int rivals = count_with_errors_up_to(front, score.errors);

	return rivals == 0 || front->points[rivals - 1].score.changes > score.changes;
}

void
front_add(Front *front, SubsetScore score, const Subset *subset)
{
	int position = count_with_errors_up_to(front, score.errors - 1);
	int next = position;

	if (front->count == front->capacity)
	{
		front->capacity = 2 * front->capacity + 4;
		front->points = front->points
		                    ? work_resize(front->points, front->capacity, sizeof(FrontPoint))
		                    : WORK_ALLOC(FrontPoint, front->capacity);
	}
	while (next < front->count && front->points[next].score.changes >= score.changes)
		next++;
	memmove(&front->points[position + 1], &front->points[next],
	        (front->count - next) * sizeof(FrontPoint));
	front->points[position] = (FrontPoint){score, false, *subset};
	front->count += position + 1 - next;
}

int64_t
front_lead(const Front *front, SubsetScore score)
{
	int64_t lead = 0;

	for (int i = count_with_errors_up_to(front, score.errors) - 1; i >= 0; i--)
	{
		int64_t errors = score.errors - front->points[i].score.errors;
		int64_t changes = score.changes - front->points[i].score.changes;

		if (changes <= lead)
			break;
		lead = errors < changes ? errors : changes;
	}
	return lead;
}
