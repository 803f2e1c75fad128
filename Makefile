EXTENSION = envyfree
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" envyfree.control)
PG_CONFIG ?= pg_config
export PG_CONFIG

MODULE_big = envyfree
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*/*.c src/core/*/*.c)))
SHLIB_LINK = -lglpk -lRmath -lm
# The server shares one namespace among its extensions, so export only the entry points.
SHLIB_EXPORTS = exports.txt

# A file per feature, joined in the order of their numbers.
SQL_PARTS = $(sort $(wildcard sql/[0-9]*.sql))
DATA_built = sql/envyfree--$(EXTVERSION).sql
DATA = $(wildcard sql/updates/*.sql)

REGRESS = $(sort $(basename $(notdir $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --load-extension=envyfree --encoding=UTF8 --no-locale

PG_CPPFLAGS = -Isrc
# No contraction by default: scoring must give the same bits on every CPU.
PG_CFLAGS = -std=gnu23 -Wno-declaration-after-statement -ffp-contract=off -fno-math-errno \
	-fno-semantic-interposition -MMD -MP
EXTRA_CLEAN = $(OBJS:.o=.d) exports.txt build

# The JIT has nothing to gain from inlining these functions, and bitcode would need clang.
override with_llvm = no
# PGXS names the awk of the machine that built PostgreSQL.
override AWK = awk

# The commands below install PGXS, so this file has to parse without it.
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
SERVER_HEADER := $(wildcard $(shell $(PG_CONFIG) --includedir-server 2>/dev/null)/postgres.h)
ifneq ($(and $(PGXS),$(SERVER_HEADER)),)
include $(PGXS)
-include $(OBJS:.o=.d)
else
all install installcheck:
	@echo "PostgreSQL's server headers were not found: run scripts/install-packages build, or set PG_CONFIG." >&2
	@exit 1
endif

# Hot loops: *_simd.c keeps exact IEEE arithmetic, and *_fma.c may fuse multiplies with adds.
%_simd.o: override CFLAGS += -O3 -fno-trapping-math
%_fma.o: override CFLAGS += -O3 -fno-trapping-math -ffp-contract=fast

# The mathematics cannot see PostgreSQL's headers. Its assertions are on where the server's are.
src/core/%.o: override CPPFLAGS := $(filter-out -I$(includedir_server) -I$(includedir_internal),$(CPPFLAGS)) \
	$(if $(findstring --enable-cassert,$(shell $(PG_CONFIG) --configure))$(findstring -fsanitize,$(COPT)),,-DNDEBUG)

$(OBJS): | compiler
compiler:
	@printf '#if __GNUC__ < 16 && __clang_major__ < 22\n#error\n#endif\n' | $(CC) -E - >/dev/null 2>&1 || \
		{ echo "envyfree needs GCC 16 or Clang 22, which $(CC) is not: pass one as CC." >&2; exit 1; }

exports.txt: $(OBJS)
	nm -P $^ | awk 'sub(/^_?pg_finfo_/, "") && $$2 == "T" { print $$1; print "pg_finfo_" $$1 } \
		sub(/^_?envyfree_walk_worker/, "envyfree_walk_worker") { print $$1 } \
		END { print "Pg_magic_func"; print "_PG_init" }' > $@

$(DATA_built): $(SQL_PARTS)
	cat $^ > $@

.PHONY: compiler demo test test-assertions test-citus test-libraries test-upgrade test-packages sanitize fuzz lint bench dist deb

demo:
	@scripts/install-packages build
	@scripts/with-cluster examples/demo

test:
	@scripts/install-packages build test
	@scripts/with-cluster test/run

test-assertions:
	@scripts/install-packages build test
	@scripts/with-assertions scripts/with-cluster test/run

test-citus:
	@scripts/install-packages build test
	@scripts/with-cluster test/run test/integration/test_citus.py

test-libraries:
	@scripts/install-packages build test
	@PYTHON=bench/python scripts/with-cluster test/run test/integration/test_forest_imports.py

# The first command installs the extension into the newer server.
test-upgrade:
	@scripts/install-packages build test
	@NEWER_BINDIR=$$(scripts/with-postgres 18 scripts/with-cluster pg_config --bindir) \
		scripts/with-cluster test/run test/integration/test_storage.py

test-packages: dist deb
	@scripts/with-cluster test/packages $(EXTVERSION)

sanitize:
	@scripts/install-packages build test
	@scripts/sanitize

fuzz:
	@scripts/install-packages build test fuzz
	@test/fuzz/run

dist:
	@scripts/make-dist $(EXTVERSION)

deb:
	@scripts/install-packages build deb
	@scripts/make-deb $(EXTVERSION)

lint:
	@scripts/install-packages build lint
	@scripts/lint

bench:
	@scripts/install-packages build
	@scripts/with-cluster bench/python bench/run.py $(ONLY)
