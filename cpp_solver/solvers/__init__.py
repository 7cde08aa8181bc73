"""Where bounds and proofs come from. Each solver declares what it supports beside its code."""
