-- What the operator holds an instance's runs to. `owner` is the instance's id, or * for the defaults.
CREATE TABLE controls (owner TEXT PRIMARY KEY, body TEXT NOT NULL);

-- A fund of format 1 was set up for an open network and a token inside the run, and stays so until it is told otherwise.
INSERT INTO controls (owner, body)
SELECT '*', '{"network":"open","token":"inside"}' FROM pragma_user_version WHERE user_version = 1;

-- The classes and markets that each instance's manager declares, copied from its package for the approval of orders.
CREATE TABLE declarations (instance TEXT PRIMARY KEY, body TEXT NOT NULL);
