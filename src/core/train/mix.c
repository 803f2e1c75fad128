#include "core/train/mix.h"

#include <string.h>

#include "core/base/work.h"
#include "core/train/matrix.h"

Mix *
mix_new(const Scaling *scaling, int count)
{
	Mix *mix = work_alloc(1, sizeof(Mix) + (count + 1) * sizeof(double));

	mix->count = count;
	mix->size = (size_t) scaling->outcomes * scaling->width;
	mix->coefficients = floats_new(count * mix->size);
	mix->weights[count] = 1;
	return mix;
}

Mix *
mix_join(const Scaling *scaling, Mix *const *mixes, int count)
{
	int total = 0;

	for (int i = 0; i < count; i++)
		total += mixes[i]->count;

	Mix *joined = mix_new(scaling, total);

	joined->weights[total] = 0;
	for (int i = 0, next = 0; i < count; i++)
	{
		const Mix *mix = mixes[i];

		work_check_interrupts();
		memcpy(mix_classifier(joined, next), mix->coefficients,
		       mix->count * mix->size * sizeof(float));
		for (int k = 0; k < mix->count; k++)
			joined->weights[next++] = mix->weights[k] / count;
		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no count is negative. */
		joined->weights[total] += mix->weights[mix->count] / count;
	}
	return joined;
}

void
mix_blend(Mix *joined, const Mix *first, const Mix *second, double share)
{
	for (int k = 0; k < first->count; k++)
		joined->weights[k] = (1 - share) * first->weights[k];
	for (int k = 0; k <= second->count; k++)
		joined->weights[first->count + k] = share * second->weights[k];
	joined->weights[joined->count] += (1 - share) * first->weights[first->count];
}

bool
mix_is_constant(const Scaling *scaling, const Mix *mix, int component)
{
	for (int y = 0; y < scaling->outcomes && component < mix->count; y++)
		for (int f = 0; f < scaling->features; f++)
			if (mix_classifier(mix, component)[y * scaling->width + f] != 0 &&
			    scaling->factors[f] != 0)
				return false;
	return true;
}

int
mix_used_count(const Scaling *scaling, const Mix *mix)
{
	int used = 0;

	for (int k = 0; k < mix->count; k++)
		used += mix->weights[k] > 0 && !mix_is_constant(scaling, mix, k);
	return used;
}

void
mix_drop(Mix *mix, int classifier)
{
	int last = --mix->count;
	double rest = 0;

	memmove(mix_classifier(mix, classifier), mix_classifier(mix, last), mix->size * sizeof(float));
	mix->weights[classifier] = mix->weights[last];
	mix->weights[last] = mix->weights[last + 1];
	for (int k = 0; k <= last; k++)
		rest += mix->weights[k];
	for (int k = 0; k <= last; k++)
		mix->weights[k] = rest > 0 ? mix->weights[k] / rest : k == last;
}

void
mix_free(Mix *mix)
{
	floats_free(mix->coefficients);
	work_free(mix);
}
