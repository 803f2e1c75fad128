#include "core/train/split.h"

#include <math.h>
#include <string.h>

#include "core/base/sort.h"

static double
draw_for(const People *people, int row, int column, uint64_t seed)
{
	double person = people->rows[row][column];
	uint64_t bits = (uint64_t) row;

	if (!isnan(person))
		memcpy(&bits, &person, sizeof(bits));
	return hash_to_unit(hash_mix(bits + hash_mix(seed + RANDOM_STRIDE)));
}

void
group_by_person(People *people, int column, uint64_t seed)
{
	double *draws = WORK_ALLOC(double, people->count);
	int *placed = WORK_ALLOC(int, people->count);
	const double **rows = WORK_ALLOC(const double *, people->count);

	for (int i = 0; i < people->count; i++)
		draws[i] = draw_for(people, i, column, seed);
	sort_numbers(draws, people->count);
	for (int i = 0; i < people->count; i++)
	{
		int first = count_below(draws, people->count, draw_for(people, i, column, seed));

		work_check_interrupts();
		rows[first + placed[first]++] = people->rows[i];
	}
	memcpy(people->rows, rows, people->count * sizeof(double *));
	work_free(draws);
	work_free(placed);
	work_free(rows);
}

int
person_boundary(const People *people, int column, int wanted)
{
	while (wanted > 0 && wanted < people->count &&
	       people->rows[wanted][column] == people->rows[wanted - 1][column])
		wanted++;
	return wanted;
}

static int
next_person(const People *people, RowRoles roles, int row)
{
	work_check_interrupts();
	return roles.person == NO_COLUMN ? row + 1 : person_boundary(people, roles.person, row + 1);
}

int
skip_persons(const People *people, RowRoles roles, int persons)
{
	int row = 0;

	for (; persons > 0 && row < people->count; persons--)
		row = next_person(people, roles, row);
	return row;
}

int
count_persons(const People *people, RowRoles roles)
{
	int count = 0;

	for (int row = 0; row < people->count; row = next_person(people, roles, row))
		count++;
	return count;
}

/* Each row's part of its person's weight. `heaviest` gets the largest weight of a person. */
static double *
row_weights(const People *people, RowRoles roles, double *total, double *heaviest)
{
	double *weights = WORK_ALLOC(double, people->count);

	*total = *heaviest = 0;
	for (int first = 0, end; first < people->count; first = end)
	{
		double sum = 0;

		end = next_person(people, roles, first);
		for (int i = first; i < end; i++)
			sum += weights[i] =
			    (roles.weight == NO_COLUMN ? 1 : people->rows[i][roles.weight]) / (end - first);
		*total += sum;
		*heaviest = fmax(*heaviest, sum);
	}
	return weights;
}

static People
nobody_of(const People *people)
{
	return (People){0, people->features, people->outcomes,
	                WORK_ALLOC(const double *, people->count)};
}

People
independent_rows(const People *people, RowRoles roles, Random *random)
{
	double total;
	double heaviest;
	double *weights = row_weights(people, roles, &total, &heaviest);
	People drawn = nobody_of(people);

	for (int first = 0, end; first < people->count; first = end)
	{
		double left = random_unit(random) * heaviest;

		end = next_person(people, roles, first);
		for (int i = first; i < end && left >= 0; i++)
		{
			left -= weights[i];
			if (left < 0)
				drawn.rows[drawn.count++] = people->rows[i];
		}
	}
	work_free(weights);
	return drawn;
}

People
evenly_weighted_rows(const People *people, RowRoles roles)
{
	double total;
	double heaviest;
	double *weights = row_weights(people, roles, &total, &heaviest);
	People drawn = nobody_of(people);
	double passed = 0;

	for (int i = 0; i < people->count; i++)
		for (passed += weights[i] / total * people->count;
		     drawn.count + 0.5 < passed && drawn.count < people->count;)
			drawn.rows[drawn.count++] = people->rows[i];
	work_free(weights);
	return drawn;
}
