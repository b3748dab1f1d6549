WORKERS 2, 2;
ALTER SYSTEM SET checkpoint_frequency = 4;
ASSUME reset_time = 2s;
CREATE TABLE orders;
CREATE MATERIALIZED VIEW totals FROM orders GROUP BY customer;

AT 0s CAPTION 'Every fourth barrier is a checkpoint. Watch the committed
  epoch: it is all that a failure leaves.';
AT 3.5s CAPTION 'Epoch 2.000 is committed. The barriers after it are
  collected, but their epochs are only pending.';
AT 6.5s FAIL ONE ACTOR OF totals;
AT 6.5s CAPTION 'An actor fails. Meta repairs nothing: it drops every actor
  of the database, and the pending epochs with them.';
AT 10s CAPTION 'An Initial barrier has built all actors anew, with new ids.
  It led from the committed epoch straight to the present.';
AT 14.5s CAPTION 'Barriers and checkpoints go on as before. A lower
  checkpoint_frequency would have lost less.';
RUN 20s;
