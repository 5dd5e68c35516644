//! Rewrites a SPIR-V module into variants that compute the same thing.
