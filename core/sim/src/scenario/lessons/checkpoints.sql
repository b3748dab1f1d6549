WORKERS 2;
ALTER SYSTEM SET checkpoint_frequency = 5;
CREATE TABLE orders;
CREATE MATERIALIZED VIEW totals FROM orders GROUP BY customer;

AT 0s CAPTION 'With checkpoint_frequency = 5, four barriers in five are
  plain. They pass every actor, but nothing is uploaded, and their epochs
  join the pending list.';
AT 4s CAPTION 'The fifth is a checkpoint. It takes the whole pending list
  with it, and one commit makes all five epochs durable.';
AT 8s CAPTION 'Fewer commits mean less work for storage. The price is the
  pending list: a failure would lose those epochs, and the work would be
  done again.';
AT 12.5s FLUSH;
AT 12.5s CAPTION 'FLUSH does not wait its turn. It goes out at once as a
  checkpoint, empties the list, and starts the count and the timer afresh.';
AT 16.5s CAPTION 'The regular checkpoint comes five barriers after that.
  RisingWave''s default frequency is 1, at which the list stays empty.';
RUN 20s;
