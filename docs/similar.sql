-- The nearest poses, as `artpose similar` gives them. Put the figure's id in `query`. For mirror images too, set `ways`
-- to (1), (-1). For the upper body, drop the last two lines of weights.
WITH query (figure_id) AS (VALUES (1)),
ways (way) AS (VALUES (1)),
weights (joint, w) AS (VALUES
    ('nose', 2::float8), ('right_wrist', 2), ('left_wrist', 2),
    ('right_shoulder', 1), ('left_shoulder', 1), ('right_elbow', 1), ('left_elbow', 1)
    , ('right_hip', 1), ('left_hip', 1), ('right_knee', 0.5), ('left_knee', 0.5)
    , ('right_ankle', 0.5), ('left_ankle', 0.5)
),
asked AS MATERIALIZED (
    SELECT way, swap, weights.joint, w, way * k.x::float8 AS ax, k.y::float8 AS ay
    FROM weights CROSS JOIN ways CROSS JOIN (VALUES (1), (-1)) swaps (swap)
    LEFT JOIN keypoints k ON k.figure_id = (SELECT figure_id FROM query) AND k.joint = CASE
        WHEN way = swap THEN weights.joint
        WHEN weights.joint LIKE 'left%' THEN replace(weights.joint, 'left', 'right')
        ELSE replace(weights.joint, 'right', 'left') END
),
totals AS (
    SELECT way, swap, sum(w) AS all_w, sum(w) FILTER (WHERE ax IS NOT NULL) AS asked_w, count(ax) AS asked_n
    FROM asked GROUP BY way, swap
),
sums AS (
    SELECT figure_id, way, swap, count(ax) AS n, sum(w) AS seen_w, sum(w + 0 * ax) AS s,
           sum(w * ax) AS ax, sum(w * ay) AS ay, sum(w * (x + 0 * ax)) AS x, sum(w * (y + 0 * ax)) AS y,
           sum(w * (ax * ax + ay * ay)) AS aa, sum(w * (ax * x + ay * y)) AS ab,
           sum(w * (x::float8 * x + y::float8 * y + 0 * ax)) AS bb  -- 0 * ax keeps to the joints asked for
    FROM keypoints JOIN asked USING (joint) JOIN traits USING (figure_id)
    WHERE swap = 1 OR NOT sides_sure OR NOT (SELECT sides_sure FROM traits JOIN query USING (figure_id))
    GROUP BY figure_id, way, swap
),
nearest AS (
    SELECT figure_id, min(sqrt(greatest(0, 0.3 + 0.02 * (seen_w - s) / all_w + s / asked_w * (0.7 - fit)))) AS distance
    FROM sums JOIN totals USING (way, swap),
         LATERAL (SELECT (aa - (ax * ax + ay * ay) / s) * (bb - (x * x + y * y) / s) AS spreads) product,
         LATERAL (SELECT (ab - (ax * x + ay * y) / s) / sqrt(greatest(spreads, 1e-9)) AS fit) correlation
    WHERE n >= 3 AND 2 * n > asked_n AND spreads > 1e-9 AND figure_id <> (SELECT figure_id FROM query)
    GROUP BY figure_id ORDER BY distance, figure_id LIMIT 20
)
SELECT figure_id, distance, artist, title, year
FROM nearest JOIN figures USING (figure_id) JOIN artworks USING (artwork_id)
ORDER BY distance, figure_id;
