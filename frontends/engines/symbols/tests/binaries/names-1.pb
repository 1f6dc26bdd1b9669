5/tmp/perf-4294967295.mapZ	generatedbrY/absent/jit-1.dumpR
€ «€"¬€@«€ ”ZoldZa.jsb«j	r­ @/absent/lib.so"(0J$/absent/lib.soit was not found-_text€ Zscheduleb€"€r
¢ÿÿ