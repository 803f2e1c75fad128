#include "core/envy/net.h"

#include "core/base/work.h"

static double
dot(const double *a, const double *b, int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

static double
total_of(const double *lottery, int outcomes)
{
	double total = 0;

	for (int y = 0; y < outcomes; y++)
		total += lottery[y];
	return total;
}

static double *
gains_of(const NetEnvy *net, int group)
{
	return net->persons + group * person_size(net->outcomes);
}

static double *
lottery_of(const NetEnvy *net, int group)
{
	return net->lotteries + (size_t) group * net->outcomes;
}

NetEnvy
net_envy_new(int groups, int outcomes)
{
	size_t cells = (size_t) groups * groups;

	return (NetEnvy){groups,
	                 outcomes,
	                 WORK_ALLOC(double, groups),
	                 WORK_ALLOC(double, groups *person_size(outcomes)),
	                 WORK_ALLOC(double, (size_t) groups *outcomes),
	                 WORK_ALLOC(double, cells),
	                 WORK_ALLOC(double, cells),
	                 WORK_ALLOC(Range, groups)};
}

void
net_envy_sum_person(NetEnvy *net, int group, const double *person)
{
	double *sum = gains_of(net, group);
	Range reach = person_reach(person, net->outcomes);

	for (size_t i = 0; i < person_size(net->outcomes); i++)
		sum[i] += person[i];
	net->people[group]++;
	net->span = reach.high - reach.low > net->span ? reach.high - reach.low : net->span;
}

void
net_envy_sum_lottery(NetEnvy *net, int group, const double *lottery, double holders)
{
	double *sum = lottery_of(net, group);
	double weight = holders / total_of(lottery, net->outcomes);

	for (int y = 0; y < net->outcomes; y++)
		sum[y] += weight * lottery[y];
}

void
net_envy_find_means(NetEnvy *net)
{
	for (int group = 0; group < net->groups; group++)
	{
		double people = fmax(1, net->people[group]);

		for (size_t i = 0; i < person_size(net->outcomes); i++)
			gains_of(net, group)[i] /= people;
		for (int y = 0; y < net->outcomes; y++)
			lottery_of(net, group)[y] /= people;
	}
	for (int envier = 0; envier < net->groups; envier++)
	{
		work_check_interrupts();
		for (int envied = 0; envied < net->groups; envied++)
			net->means[envier * net->groups + envied] =
			    dot(gains_of(net, envier), lottery_of(net, envied), net->outcomes);
	}
}

/* Variances are in units of the span's square. */
static void
add_deviation(NetEnvy *net, int cell, double deviation, double people)
{
	deviation /= net->span;
	net->variances[cell] += people * deviation * deviation;
}

/* Within one group a person is both envier and envied, so the two parts vary together. */
void
net_envy_vary_person(NetEnvy *net, int group, const double *person, const double *lottery)
{
	double share = 1 / (net->people[group] * net->people[group]);

	for (int envied = 0; envied < net->groups; envied++)
	{
		int cell = group * net->groups + envied;
		double envy = dot(person, lottery_of(net, envied), net->outcomes);
		Range *extremes = &net->extremes[envied];

		extremes->low = envy < extremes->low ? envy : extremes->low;
		extremes->high = envy > extremes->high ? envy : extremes->high;
		if (envied == group)
			envy += dot(gains_of(net, group), lottery, net->outcomes) /
			            total_of(lottery, net->outcomes) -
			        net->means[cell];
		add_deviation(net, cell, envy - net->means[cell], share);
	}
}

void
net_envy_vary_lottery(NetEnvy *net, int group, const double *lottery, double holders)
{
	double total = total_of(lottery, net->outcomes);

	for (int envier = 0; envier < net->groups; envier++)
		if (envier != group)
		{
			int cell = envier * net->groups + group;

			add_deviation(net, cell,
			              dot(gains_of(net, envier), lottery, net->outcomes) / total -
			                  net->means[cell],
			              holders / (net->people[group] * net->people[group]));
		}
}

/* Nobody envies themselves, so within a group those pairs add 0 and are not counted. */
double
net_envy_mean(const NetEnvy *net, int envier, int envied)
{
	double others = net->people[envied] - (envier == envied);
	double mean = net->means[envier * net->groups + envied];

	if (net->people[envier] == 0 || others <= 0)
		return NAN;
	return fabs(mean) > person_slack(gains_of(net, envier), net->outcomes)
	           ? mean * (net->people[envied] / others)
	           : 0;
}

/*
 * The sample may lack someone who holds a rare outcome, or who is as extreme as anyone in another
 * group. The interval leaves room for a few of them on either side of the pair.
 */
Range
net_envy_interval(const NetEnvy *net, int envier, int envied, double confidence)
{
	double mean = net_envy_mean(net, envier, envied);

	if (isnan(mean) || net->span == 0)
		return (Range){mean, mean};

	Range gains = person_reach(gains_of(net, envier), net->outcomes);
	Range extremes = net->extremes[envied];
	Range as_envier = {fmax(gains.high, mean - extremes.low) / net->people[envier],
	                   fmax(-gains.low, extremes.high - mean) / net->people[envier]};
	Range as_envied = {fmax(0, mean - gains.low) / net->people[envied],
	                   fmax(0, gains.high - mean) / net->people[envied]};
	Range leverage =
	    envier == envied
	        ? (Range){as_envier.low + as_envied.low, as_envier.high + as_envied.high}
	        : (Range){fmax(as_envier.low, as_envied.low), fmax(as_envier.high, as_envied.high)};
	Range share =
	    mean_interval(mean / net->span, net->variances[envier * net->groups + envied],
	                  (Range){leverage.low / net->span, leverage.high / net->span}, confidence);

	return (Range){fmax(-1, share.low) * net->span, fmin(1, share.high) * net->span};
}
