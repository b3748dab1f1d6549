WORKERS 2;
ALTER SYSTEM SET barrier_interval_ms = 6000;  -- slow motion; the default is 1000
ASSUME hop_time = 700ms;
ASSUME upload_time = 700ms;
ASSUME commit_time = 1200ms;
ASSUME source_rate = 100;
CREATE TABLE orders;
CREATE MATERIALIZED VIEW totals FROM orders GROUP BY customer;

AT 0s CAPTION 'Meta hands a barrier to the actors at the start of the graph.
  It ends one epoch and begins the next, and travels with the rows without
  ever overtaking them.';
AT 3.5s CAPTION 'Every actor has passed it and the workers have uploaded
  their state, so the barrier is collected. One commit then makes the epoch
  that it ended durable.';
AT 7s CAPTION 'Here is the next one. An actor that meets it writes its state
  out, sends the barrier down each of its outputs, and carries on in the new
  epoch.';
AT 10.7s CAPTION 'The committed epoch has just moved up. It is always one
  step behind: a barrier commits the epoch that it ends, not the one that it
  begins.';
AT 14.5s CAPTION 'The time from injection to collection is the barrier
  latency. Try a shorter barrier_interval_ms: several barriers are then on
  their way at once.';
RUN 18s;
