CREATE OR REPLACE VIEW public.classifiers AS
SELECT name, kind, method, region, labels,
       (record #>> '{evaluation,balanced_accuracy}')::real AS balanced_accuracy,
       follows, trained_at, record
FROM store.classifiers;
