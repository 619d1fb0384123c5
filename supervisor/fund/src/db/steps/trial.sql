-- The person who has approved, in advance, all orders on a paper portfolio.
CREATE TABLE standing_approvals (portfolio TEXT PRIMARY KEY, approver TEXT NOT NULL);

-- When each name last stopped meaning a portfolio. The runs before then were not on any that has the name now.
CREATE TABLE removed_portfolios (id TEXT PRIMARY KEY, at NOT NULL, seq NOT NULL);
