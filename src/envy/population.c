#include "postgres.h"

#include "core/envy/person.h"
#include "envy/population.h"
#include "pg/compat.h"

void
population_end(Population *population)
{
	spool_end(&population->persons);
	spool_end(&population->tags);
}

void
population_rewind(Population *population)
{
	spool_rewind(&population->persons);
	spool_rewind(&population->tags);
}

bool
population_next_people(Population *population, Walk *walk)
{
	if (!spool_next_chunk(&population->persons))
		return false;
	walk->population = population->people;
	walk->people_before += walk->people;
	walk->persons = (const double *) population->persons.chunk;
	walk->people =
	    (int64) (population->persons.used / (person_size(population->outcomes) * sizeof(double)));
	return true;
}

const PersonTag *
population_next_tag(Population *population)
{
	PersonTag *tag = spool_peek(&population->tags);

	if (!tag)
		return NULL;
	spool_skip(&population->tags, sizeof(PersonTag));
	if (population->ids && !population->ids->are_integers)
	{
		tag->id = PointerGetDatum(tag + 1);
		spool_skip(&population->tags, MAXALIGN(VARSIZE_ANY(tag + 1)));
	}
	return tag;
}

EnvyTotals
population_totals(Population *population, double tolerance)
{
	EnvyTotals totals = {};

	if (population->people == 0)
		return totals;

	Walk walk = {.lotteries = lotteries_pack(population->table, NULL), .tolerance = tolerance};

	population_rewind(population);
	while (population_next_people(population, &walk))
		walk_totals(&walk, &totals);
	lotteries_free(&walk.lotteries);
	return totals;
}

double
population_minority(const Population *population)
{
	const SampledPeople *sampled = &population->sampled;
	int outcomes = population->outcomes;
	int64 alike = 0;

	for (int i = 0; population->table && i < population->table->count; i++)
		alike = Max(alike, lottery_table_entry(population->table, i)->holders);
	if (population->table)
		return (double) (population->people - alike);
	for (int i = 0; i < sampled->count; i++)
		alike += memcmp((const void *) sampled_lottery(sampled->persons[i], outcomes),
		                (const void *) sampled_lottery(sampled->persons[0], outcomes),
		                outcomes * sizeof(double)) == 0;
	return (double) population->people * (1 - (double) alike / sampled->count);
}
