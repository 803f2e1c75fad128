#include "core/remedy/remedy.h"

#include <math.h>
#include <string.h>

#include "core/base/work.h"
#include "core/remedy/rule_program.h"

/* The corrections settle in a few rounds. After those, what is still missed is added to the
 * margins. */
#define SETTLING_ROUNDS 3
#define MAX_CORRECTIONS 12
#define OVERSHOOT 2e-4
#define DOUBLINGS 7
#define BISECTIONS 8

static FairMix
copy_of(const FairTask *task, const FairMix *mix)
{
	FairMix copy = *mix;
	size_t size = (size_t) mix->count * task->cells * sizeof(double);

	copy.rules = memcpy(work_alloc(size, 1), mix->rules, size);
	return copy;
}

static bool
is_better(const Certificate *certificate, const Certificate *best)
{
	return certificate->holds && (!best->holds || certificate->cost < best->cost);
}

/* The mean of a solution's rules decides much as they do. With coarse scores, one of them may do
 * better. */
static void
choose_one_rule(const FairTask *task, const FairMix *mix, Remedy *remedy)
{
	FairMix single = cheapest_rule(task);

	memset(single.rules, 0, task->cells * sizeof(double));
	for (int i = 0; i < mix->count * task->cells; i++)
		single.rules[i % task->cells] += mix->weights[i / task->cells] * mix->rules[i];
	remedy->mix = single;
	remedy->certificate = certificate_of(task, &single);
	for (int k = 0; k < mix->count && !remedy->certificate.holds; k++)
	{
		single.rules = mix->rules + (size_t) k * task->cells;

		Certificate certificate = certificate_of(task, &single);

		if (certificate.holds)
			*remedy = (Remedy){single, certificate, remedy->unconstrained};
	}
}

static void
correct_margins(RuleProgram *program, const FairMix *mix, const Certificate *certificate,
                const double *extra)
{
	const FairTask *task = program->task;
	const double *predicted = predicted_rates(program, mix) + 1;
	Range *margin = program->margins;

	for (int f = 0; f < task->family_count; f++)
		for (int g = 0; g < task->families[f].groups; g++)
		{
			Parity rate = certificate->families[f].rates[g];
			double overlap = certificate->families[f].overlap;
			double offset = rate.value - *predicted++;

			*margin++ = (Range){overlap * (rate.value - rate.interval.low) - offset + extra[f],
			                    overlap * (rate.interval.high - rate.value) + offset + extra[f]};
		}
}

/* At a `way` of 1 it is the constant. One rule cannot be blended, so its cutoff moves instead. */
static FairMix
towards_constant(const FairTask *task, const FairMix *mix, int constant, double way)
{
	FairMix moved = copy_of(task, mix);

	if (way == 1)
		return (FairMix){.constants = {!constant, constant}};
	for (int cell = 0; cell < task->cells && task->is_deterministic; cell++)
		moved.rules[cell] = (1 - way) * moved.rules[cell] + (constant ? -way : way);
	for (int k = 0; k < 2 && !task->is_deterministic; k++)
		moved.constants[k] = (1 - way) * mix->constants[k] + way * (k == constant);
	return moved;
}

/* The least way that is certified: first by doubling it, and then by bisection. */
static void
settle_towards(const FairTask *task, const FairMix *mix, int constant, Remedy *best)
{
	Range way = {0, NAN};

	for (int i = 0; i < DOUBLINGS + BISECTIONS; i++)
	{
		double tried =
		    isnan(way.high) ? fmin(1, ldexp(1, i - DOUBLINGS)) : (way.low + way.high) / 2;
		FairMix moved = towards_constant(task, mix, constant, tried);
		Certificate certificate = certificate_of(task, &moved);

		*(certificate.holds ? &way.high : &way.low) = tried;
		if (is_better(&certificate, &best->certificate))
			*best = (Remedy){moved, certificate, best->unconstrained, true};
	}
}

Remedy
find_remedy(const FairTask *task)
{
	Remedy remedy = {cheapest_rule(task)};

	remedy.unconstrained = remedy.certificate = certificate_of(task, &remedy.mix);
	if (remedy.certificate.holds)
		return remedy;

	RuleProgram program = rule_program_new(task);
	double *extra = WORK_ALLOC(double, task->family_count);
	FairMix settled = remedy.mix;
	Remedy certified = remedy;

	for (int round = 1; round <= MAX_CORRECTIONS; round++)
	{
		correct_margins(&program, &remedy.mix, &remedy.certificate, extra);

		FairMix mix = rule_program_solve(&program);

		if (mix.count == 0)
			break;
		if (task->is_deterministic)
			choose_one_rule(task, &mix, &remedy);
		else
			remedy = (Remedy){mix, certificate_of(task, &mix), remedy.unconstrained};
		if (round <= SETTLING_ROUNDS)
			settled = remedy.mix;
		/* With coarse scores one rule may never settle, so an earlier one can be the best. */
		if (is_better(&remedy.certificate, &certified.certificate))
			certified = remedy;
		if (round < SETTLING_ROUNDS)
			continue;
		if (remedy.certificate.holds)
			return task->is_deterministic ? certified : remedy;
		for (int f = 0; f < task->family_count; f++)
			if (remedy.certificate.families[f].miss > 0)
				extra[f] += remedy.certificate.families[f].miss / 2 + OVERSHOOT;
	}

	settle_towards(task, &settled, false, &certified);
	settle_towards(task, &settled, true, &certified);
	return certified;
}
