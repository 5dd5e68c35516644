# The entry points: `make demo`, `make test` and `make bench`. Each does its own set-up.

# Debian's and Ubuntu's names. gcc links, and builds SQLite.
DEMO_PACKAGES := gcc libc6-dev libvulkan1 mesa-vulkan-drivers spirv-tools

TEST_PACKAGES := $(DEMO_PACKAGES)
TEST_PACKAGES += glslang-tools
TEST_PACKAGES += vulkan-validationlayers
TEST_PACKAGES += spirv-cross
TEST_PACKAGES += nats-server openssl
TEST_PACKAGES += libegl1 libegl-mesa0 libgl1-mesa-dri libgles2

# SwiftShader comes with Debian's chromium. Ubuntu's package of that name only installs a snap,
# which fails in containers, so there the tests that need SwiftShader say that they are skipped.
ifeq ($(shell . /etc/os-release 2>/dev/null && echo $$ID),debian)
TEST_PACKAGES += chromium
endif

.PHONY: demo test bench

demo:
	@.ci/install-packages $(DEMO_PACKAGES)
	cargo build --release --locked
	@# Exit code 1 means that a driver bug was found, which is the point of the demo.
	cargo run --release --locked --quiet -- run --time 1m || test $$? -eq 1

test:
	@.ci/install-packages $(TEST_PACKAGES)
	cargo fmt --all --check
	cargo check --workspace --all-targets --locked
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo test --workspace --locked --no-fail-fast

# `make bench ONLY=campaigns` runs one section.
bench:
	@.ci/install-packages $(TEST_PACKAGES)
	cargo bench --locked --bench bench -- $(ONLY)
