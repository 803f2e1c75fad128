/* What the kinds of model share in handling their numbers: JSON arrays, probabilities and draws. */
#ifndef ENVYFREE_MODEL_NUMBERS_H
#define ENVYFREE_MODEL_NUMBERS_H

#include "lib/stringinfo.h"

#include "core/model/score.h"
#include "model/document.h"

/*
 * `each` completes the error "... one for each outcome". Numbers lie `stride` apart in the model.
 */
extern void check_length(const Document *array, int length, int expected, const char *each);
extern void read_numbers(const Document *array, int count, const char *each, double *numbers,
                         size_t stride);

/* The fewest digits that read back as the same number, whatever extra_float_digits says. */
extern char *number_text(double number);

/* These write `before` first. */
extern void write_number(StringInfo text, const char *before, double number);
extern void write_numbers(StringInfo text, const char *before, int count, const double *numbers,
                          size_t stride);

/* Refuses probabilities that are negative or do not sum to about 1, and rescales the rest. */
extern void finish_shares(double *shares, int count, const char *name);

/* The first position whose running sum exceeds `draw`; failing that, the last share above 0. */
static inline int
pick_share(const double *shares, int count, double draw)
{
	double sum = 0;
	int position = 0;

	/* An early exit would be mispredicted in most rows. */
	for (int i = 0; i < count; i++)
	{
		sum += shares[i];
		position += sum <= draw;
	}
	/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): some share is above 0. */
	while (unlikely(position == count || shares[position] == 0))
		position--;
	return position;
}

[[noreturn]] extern void reject_overflow(void);

/* For a result of core/model/score.h. */
static inline int
checked_choice(int choice)
{
	if (choice == SCORE_OVERFLOW)
		reject_overflow();
	return choice;
}

#endif
