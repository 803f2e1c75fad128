/* A hash that gives the same value on every platform and in every release. Draws depend on it. */
#ifndef ENVYFREE_CORE_BASE_HASH_H
#define ENVYFREE_CORE_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* The finaliser of SplitMix64. */
static inline uint64_t
hash_mix(uint64_t x)
{
	x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
	return x ^ (x >> 31);
}

/* 64-bit FNV-1a with the seed xored into its offset basis, then mixed. */
static inline uint64_t
hash_key(const char *bytes, size_t length, uint64_t seed)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325) ^ seed;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char) bytes[i]) * UINT64_C(0x100000001b3);
	return hash_mix(hash);
}

/* The top 53 bits as a number in [0, 1). */
static inline double
hash_to_unit(uint64_t hash)
{
	return (double) (hash >> 11) * 0x1p-53;
}

#endif
