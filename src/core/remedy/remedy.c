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
#define BISECTIONS 14

static FairMix
copy_of(const FairTask *task, const FairMix *mix)
{
	FairMix copy = *mix;
	size_t size = (size_t) mix->count * task->cells * sizeof(double);

	copy.rules = memcpy(work_alloc(size, 1), mix->rules, size);
	return copy;
}

/* The rules of a solution differ little, so their mean decides much as they do. */
static void
make_deterministic(const FairTask *task, FairMix *mix)
{
	if (mix->count == 0)
	{
		mix->constants[1] = mix->constants[1] > 0.5;
		mix->constants[0] = 1 - mix->constants[1];
		return;
	}
	for (int cell = 0; cell < task->cells; cell++)
	{
		double mean = 0;

		for (int k = 0; k < mix->count; k++)
			mean += mix->weights[k] * mix->rules[(size_t) k * task->cells + cell];
		mix->rules[cell] = mean;
	}
	mix->weights[0] = 1;
	*mix = (FairMix){1, mix->rules, mix->weights};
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

static void
settle_towards(const FairTask *task, const FairMix *mix, int constant, Remedy *best)
{
	Range way = {0, 1};

	for (int i = 0; i <= BISECTIONS; i++)
	{
		double middle = i == 0 ? 1 : (way.low + way.high) / 2;
		FairMix moved = towards_constant(task, mix, constant, middle);
		Certificate certificate = certificate_of(task, &moved);

		*(certificate.holds ? &way.high : &way.low) = middle;
		if (certificate.holds &&
		    (!best->certificate.holds || certificate.cost < best->certificate.cost))
			*best = (Remedy){moved, certificate, best->unconstrained};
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

	for (int round = 1; round <= MAX_CORRECTIONS; round++)
	{
		correct_margins(&program, &remedy.mix, &remedy.certificate, extra);

		FairMix mix = rule_program_solve(&program);

		if (mix.count == 0)
			break;
		if (task->is_deterministic)
			make_deterministic(task, &mix);
		remedy.mix = mix;
		remedy.certificate = certificate_of(task, &mix);
		if (round < SETTLING_ROUNDS)
			continue;
		if (remedy.certificate.holds)
			return remedy;
		for (int f = 0; f < task->family_count; f++)
			if (remedy.certificate.families[f].miss > 0)
				extra[f] += remedy.certificate.families[f].miss / 2 + OVERSHOOT;
	}

	FairMix last = remedy.mix;

	settle_towards(task, &last, false, &remedy);
	settle_towards(task, &last, true, &remedy);
	return remedy;
}
