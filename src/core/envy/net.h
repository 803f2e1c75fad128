/*
 * The mean signed envy of one group towards another, and its interval.
 *
 * With g[i] a person's gains (person.h) and p[j] a lottery, signed envy g[i] . p[j] is linear in
 * both. So its mean needs only the groups' means G and P, and its variance as a U-statistic is that
 * of g[i] . P over the enviers plus that of G . p[j] over the envied, each over its group's size.
 */
#ifndef ENVYFREE_CORE_ENVY_NET_H
#define ENVYFREE_CORE_ENVY_NET_H

#include "core/envy/person.h"

typedef struct NetEnvy
{
	int groups;
	int outcomes;
	double *people;    /* of each group */
	double *persons;   /* a row of sums for each group */
	double *lotteries; /* likewise */
	double *means;     /* envier by envied: G . P */
	double *variances; /* likewise */
	Range *extremes;   /* for each envied group: of anyone's g . P */
	double span;       /* the widest of one person's utilities, which keeps the squares in range */
} NetEnvy;

extern NetEnvy net_envy_new(int groups, int outcomes);

/* The first pass. Lotteries need not sum to 1. */
extern void net_envy_sum_person(NetEnvy *net, int group, const double *person);
extern void net_envy_sum_lottery(NetEnvy *net, int group, const double *lottery, double holders);
extern void net_envy_find_means(NetEnvy *net);

/* The second pass. */
extern void net_envy_vary_person(NetEnvy *net, int group, const double *person,
                                 const double *lottery);
extern void net_envy_vary_lottery(NetEnvy *net, int group, const double *lottery, double holders);

/* NaN without a pair. */
extern double net_envy_mean(const NetEnvy *net, int envier, int envied);
extern Range net_envy_interval(const NetEnvy *net, int envier, int envied, double confidence);

#endif
