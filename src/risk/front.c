#include "risk/front.h"

#include <string.h>

#include "base/work.h"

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

		if (front->candidates[middle].score.errors <= errors)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool
front_admits(const Front *front, Score score)
{
	int rivals = count_with_errors_up_to(front, score.errors);

	return rivals == 0 || front->candidates[rivals - 1].score.changes > score.changes;
}

void
front_add(Front *front, Score score, const Subset *subset)
{
	int position = count_with_errors_up_to(front, score.errors - 1);
	int next = position;

	if (front->count == front->capacity)
	{
		front->capacity = 2 * front->capacity + 4;
		front->candidates = front->candidates
		                        ? work_resize(front->candidates, front->capacity, sizeof(Candidate))
		                        : WORK_ALLOC(Candidate, front->capacity);
	}
	while (next < front->count && front->candidates[next].score.changes >= score.changes)
		next++;
	memmove(&front->candidates[position + 1], &front->candidates[next],
	        (front->count - next) * sizeof(Candidate));
	front->candidates[position] = (Candidate){score, false, *subset};
	front->count += position + 1 - next;
}

int64_t
front_lead(const Front *front, Score score)
{
	int64_t lead = 0;

	for (int i = count_with_errors_up_to(front, score.errors) - 1; i >= 0; i--)
	{
		int64_t errors = score.errors - front->candidates[i].score.errors;
		int64_t changes = score.changes - front->candidates[i].score.changes;

		if (changes <= lead)
			break;
		lead = errors < changes ? errors : changes;
	}
	return lead;
}
