CREATE TABLE "administration$account" (
    id bigint NOT NULL,
    sys_type bigint,
    fullname text COLLATE pg_catalog."C",
    email text COLLATE pg_catalog."C",
    islocaluser boolean
);
CREATE TABLE "s$gift" (
    id bigint NOT NULL,
    sys_type bigint,
    note text COLLATE pg_catalog."C"
);
CREATE TABLE "s$item" (
    id bigint NOT NULL,
    sys_type bigint,
    name text COLLATE pg_catalog."C",
    count bigint,
    big bigint,
    price numeric(28,8),
    paid boolean,
    due timestamp(3) with time zone,
    state text COLLATE pg_catalog."C",
    number bigint,
    secret text COLLATE pg_catalog."C",
    bytes bytea,
    gone text COLLATE pg_catalog."C",
    item_parent bigint,
    owner bigint
);
CREATE SEQUENCE "s$item$number$seq"
    START WITH 10
    INCREMENT BY 1
    MINVALUE 10
    NO MAXVALUE
    CACHE 1;
CREATE TABLE "s$item_viewers" (
    from_id bigint NOT NULL,
    to_id bigint NOT NULL
);
CREATE TABLE sys_changes (
    id bigint NOT NULL,
    made_at timestamp(3) with time zone,
    author text COLLATE pg_catalog."C",
    user_id bigint,
    key_id text COLLATE pg_catalog."C",
    client text COLLATE pg_catalog."C",
    message text COLLATE pg_catalog."C",
    summary text COLLATE pg_catalog."C"
);
CREATE TABLE sys_demo_users (
    name text NOT NULL COLLATE pg_catalog."C",
    user_id bigint
);
CREATE TABLE sys_documents (
    id text NOT NULL COLLATE pg_catalog."C",
    change_id bigint,
    language text COLLATE pg_catalog."C",
    kind text COLLATE pg_catalog."C",
    name text COLLATE pg_catalog."C",
    text text COLLATE pg_catalog."C",
    member_ids text COLLATE pg_catalog."C"
);
CREATE TABLE sys_keys (
    hash text NOT NULL COLLATE pg_catalog."C",
    id text COLLATE pg_catalog."C",
    name text COLLATE pg_catalog."C",
    prefix text COLLATE pg_catalog."C",
    user_id bigint,
    scopes text COLLATE pg_catalog."C",
    created_at timestamp(3) with time zone,
    created_by text COLLATE pg_catalog."C",
    expires_at timestamp(3) with time zone,
    revoked_at timestamp(3) with time zone
);
CREATE SEQUENCE sys_record_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE sys_revisions (
    change_id bigint NOT NULL,
    document_id text NOT NULL COLLATE pg_catalog."C",
    language text COLLATE pg_catalog."C",
    kind text COLLATE pg_catalog."C",
    name text COLLATE pg_catalog."C",
    text text COLLATE pg_catalog."C",
    member_ids text COLLATE pg_catalog."C"
);
CREATE TABLE sys_storage (
    number bigint NOT NULL,
    kind text COLLATE pg_catalog."C",
    element text COLLATE pg_catalog."C",
    shape text COLLATE pg_catalog."C",
    table_name text COLLATE pg_catalog."C",
    name text COLLATE pg_catalog."C",
    made_in bigint,
    parked_in bigint
);
CREATE TABLE sys_workspace (
    id bigint NOT NULL,
    format bigint,
    last_change bigint
);
CREATE TABLE sys_write_lock (
);
CREATE TABLE "system$filedocument" (
    id bigint NOT NULL,
    sys_type bigint,
    fileid bigint,
    name text COLLATE pg_catalog."C",
    deleteafterdownload boolean,
    contents bytea,
    hascontents boolean,
    size bigint,
    owner bigint,
    changedby bigint,
    createddate timestamp(3) with time zone,
    changeddate timestamp(3) with time zone
);
CREATE SEQUENCE "system$filedocument$fileid$seq"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE "system$image" (
    id bigint NOT NULL,
    sys_type bigint,
    publicthumbnailpath text COLLATE pg_catalog."C",
    enablecaching boolean
);
CREATE TABLE "system$user" (
    id bigint NOT NULL,
    sys_type bigint,
    name text COLLATE pg_catalog."C",
    password text COLLATE pg_catalog."C",
    active boolean,
    blocked boolean
);
CREATE TABLE "system$userrole" (
    id bigint NOT NULL,
    sys_type bigint,
    name text COLLATE pg_catalog."C",
    modelguid text COLLATE pg_catalog."C"
);
CREATE TABLE "system$userroles" (
    from_id bigint NOT NULL,
    to_id bigint NOT NULL
);
INSERT INTO "administration$account" VALUES (2, 1, NULL, NULL, true);
INSERT INTO "s$gift" VALUES (4, 31, 'Hidden');
INSERT INTO "s$item" VALUES (3, 33, 'Café', -3, 9007199254740993, -12.34000000, true, '2026-01-31 22:30:00.123+13', 'Open', 10, 'scrypt$16384$8$5$bjbiO5trANtsPup1NPD1aQ==$XjACmREO6aIBCmwBj69jBiOP5cDB2ku9YZku4ymhB4E=', '\x00ff00', 'parked', NULL, 2);
INSERT INTO "s$item" VALUES (4, 31, 'Gift', NULL, NULL, 5.00000000, false, NULL, 'Open', 11, NULL, NULL, NULL, 3, NULL);
INSERT INTO "s$item_viewers" VALUES (4, 2);
INSERT INTO sys_changes VALUES (1, '2026-12-26 08:25:59.974+13', 'owner', NULL, NULL, 'library', 'Start', '["Created module: S","Created enumeration: S.State","Created constant: S.Rate","Created entity: S.Item","Created entity: S.Gift","Created association: S.Item_Parent","Created association: S.Item_Viewers","Created module role: S.Buyer","Created user role: Buyer","Created demo user: demo"]');
INSERT INTO sys_changes VALUES (2, '2026-12-26 08:26:00.305+13', 'owner', NULL, NULL, 'library', NULL, '["Modified entity: S.Item"]');
INSERT INTO sys_demo_users VALUES ('demo', 2);
INSERT INTO sys_documents VALUES ('ILp2SfHWJIpT', 1, 'mdl', 'module', 'S', 'create or modify module S;', '{}');
INSERT INTO sys_documents VALUES ('T9oxG72UY8dX', 1, 'mdl', 'enumeration', 'S.State', 'create or modify enumeration S.State (
  Open ''It''''s open'',
  Done
);', '{"open":"bvreRMElQC7y","done":"21njwd9glQRU"}');
INSERT INTO sys_documents VALUES ('cQaB9WcCEJii', 1, 'mdl', 'constant', 'S.Rate', 'create or modify constant S.Rate ( Type: Decimal, DefaultValue: 0.5 );', '{}');
INSERT INTO sys_documents VALUES ('OnsU7pG5ttTv', 1, 'mdl', 'entity', 'S.Gift', 'create or modify entity S.Gift extends S.Item (
  Note: String(unlimited)
);
grant read (Name) on entity S.Gift to S.Buyer where [S.Item_Viewers = ''[%CurrentUser%]''];', '{"note":"BapkiyqAzAAu"}');
INSERT INTO sys_documents VALUES ('HJe2lfW-Gs3i', 1, 'mdl', 'association', 'S.Item_Parent', 'create or modify association S.Item_Parent from S.Item to S.Item
  type Reference owner Default
  on delete restrict;', '{}');
INSERT INTO sys_documents VALUES ('43tu7-i5WrSG', 1, 'mdl', 'association', 'S.Item_Viewers', 'create or modify association S.Item_Viewers from S.Item to System.User
  type ReferenceSet owner Default
  on delete set null;', '{}');
INSERT INTO sys_documents VALUES ('PD5uCU5td3PC', 1, 'mdl', 'module role', 'S.Buyer', 'create or modify module role S.Buyer;', '{}');
INSERT INTO sys_documents VALUES ('fal4MlSuBKd0', 1, 'mdl', 'user role', 'Buyer', 'create or modify user role Buyer ( ModuleRoles: (S.Buyer) );', '{}');
INSERT INTO sys_documents VALUES ('4MI-MdQXoowy', 1, 'mdl', 'demo user', 'demo', 'create or modify demo user ''demo'' ( UserRoles: (Buyer) );', '{}');
INSERT INTO sys_documents VALUES ('1YHohRpUhx6v', 2, 'mdl', 'entity', 'S.Item', '/** Every type. */
create or modify persistent entity S.Item (
  Name: String(20) not null unique,
  Count: Integer,
  Big: Long,
  Price: Decimal,
  Paid: Boolean,
  Due: DateTime,
  State: Enumeration(S.State) default S.State.Open,
  Number: AutoNumber default 10,
  Secret: HashedString,
  Bytes: Binary,
  owner: AutoOwner
)
index (State, Price desc);
grant create, read *, write * on entity S.Item to S.Buyer where [System.owner = ''[%CurrentUser%]''];', '{"name":"vXV9IsBMsZwA","count":"QbXghEQYbRjk","big":"pPdMyoRfBLol","price":"GUHIqpMbEyMJ","paid":"OEkayaOpR8Xk","due":"5-jjhspI51jR","state":"1ku-oN0h5Jxn","number":"o3QQ5lNHM28d","secret":"JO8J_PQ_VVue","bytes":"t6vBN7DBlldT"}');
INSERT INTO sys_keys VALUES ('c52eb868816583ec81e6cbf1506fbef628b41ddc3413886a5bc1b0a4045432ac', 'key_0fe305e28574', NULL, 'sample', 2, 'data:read data:write actions:execute', '2026-12-26 08:26:00.313+13', 'owner', NULL, NULL);
INSERT INTO sys_revisions VALUES (1, 'ILp2SfHWJIpT', 'mdl', 'module', 'S', 'create or modify module S;', '{}');
INSERT INTO sys_revisions VALUES (1, 'T9oxG72UY8dX', 'mdl', 'enumeration', 'S.State', 'create or modify enumeration S.State (
  Open ''It''''s open'',
  Done
);', '{"open":"bvreRMElQC7y","done":"21njwd9glQRU"}');
INSERT INTO sys_revisions VALUES (1, 'cQaB9WcCEJii', 'mdl', 'constant', 'S.Rate', 'create or modify constant S.Rate ( Type: Decimal, DefaultValue: 0.5 );', '{}');
INSERT INTO sys_revisions VALUES (1, '1YHohRpUhx6v', 'mdl', 'entity', 'S.Item', '/** Every type. */
create or modify persistent entity S.Item (
  Name: String(20) not null unique,
  Count: Integer,
  Big: Long,
  Price: Decimal,
  Paid: Boolean,
  Due: DateTime,
  State: Enumeration(S.State) default S.State.Open,
  Number: AutoNumber default 10,
  Secret: HashedString,
  Bytes: Binary,
  Gone: String(unlimited),
  owner: AutoOwner
)
index (State, Price desc);
grant create, read *, write * on entity S.Item to S.Buyer where [System.owner = ''[%CurrentUser%]''];', '{"name":"vXV9IsBMsZwA","count":"QbXghEQYbRjk","big":"pPdMyoRfBLol","price":"GUHIqpMbEyMJ","paid":"OEkayaOpR8Xk","due":"5-jjhspI51jR","state":"1ku-oN0h5Jxn","number":"o3QQ5lNHM28d","secret":"JO8J_PQ_VVue","bytes":"t6vBN7DBlldT","gone":"KxY9o36kfcDv"}');
INSERT INTO sys_revisions VALUES (1, 'OnsU7pG5ttTv', 'mdl', 'entity', 'S.Gift', 'create or modify entity S.Gift extends S.Item (
  Note: String(unlimited)
);
grant read (Name) on entity S.Gift to S.Buyer where [S.Item_Viewers = ''[%CurrentUser%]''];', '{"note":"BapkiyqAzAAu"}');
INSERT INTO sys_revisions VALUES (1, 'HJe2lfW-Gs3i', 'mdl', 'association', 'S.Item_Parent', 'create or modify association S.Item_Parent from S.Item to S.Item
  type Reference owner Default
  on delete restrict;', '{}');
INSERT INTO sys_revisions VALUES (1, '43tu7-i5WrSG', 'mdl', 'association', 'S.Item_Viewers', 'create or modify association S.Item_Viewers from S.Item to System.User
  type ReferenceSet owner Default
  on delete set null;', '{}');
INSERT INTO sys_revisions VALUES (1, 'PD5uCU5td3PC', 'mdl', 'module role', 'S.Buyer', 'create or modify module role S.Buyer;', '{}');
INSERT INTO sys_revisions VALUES (1, 'fal4MlSuBKd0', 'mdl', 'user role', 'Buyer', 'create or modify user role Buyer ( ModuleRoles: (S.Buyer) );', '{}');
INSERT INTO sys_revisions VALUES (1, '4MI-MdQXoowy', 'mdl', 'demo user', 'demo', 'create or modify demo user ''demo'' ( UserRoles: (Buyer) );', '{}');
INSERT INTO sys_revisions VALUES (2, '1YHohRpUhx6v', 'mdl', 'entity', 'S.Item', '/** Every type. */
create or modify persistent entity S.Item (
  Name: String(20) not null unique,
  Count: Integer,
  Big: Long,
  Price: Decimal,
  Paid: Boolean,
  Due: DateTime,
  State: Enumeration(S.State) default S.State.Open,
  Number: AutoNumber default 10,
  Secret: HashedString,
  Bytes: Binary,
  owner: AutoOwner
)
index (State, Price desc);
grant create, read *, write * on entity S.Item to S.Buyer where [System.owner = ''[%CurrentUser%]''];', '{"name":"vXV9IsBMsZwA","count":"QbXghEQYbRjk","big":"pPdMyoRfBLol","price":"GUHIqpMbEyMJ","paid":"OEkayaOpR8Xk","due":"5-jjhspI51jR","state":"1ku-oN0h5Jxn","number":"o3QQ5lNHM28d","secret":"JO8J_PQ_VVue","bytes":"t6vBN7DBlldT"}');
INSERT INTO sys_storage VALUES (1, 'table', 'built-in:entity:Administration.Account', '', '', 'administration$account', 0, NULL);
INSERT INTO sys_storage VALUES (2, 'column', 'built-in:entity:Administration.Account.FullName', 'String', 'administration$account', 'fullname', 0, NULL);
INSERT INTO sys_storage VALUES (3, 'column', 'built-in:entity:Administration.Account.Email', 'String', 'administration$account', 'email', 0, NULL);
INSERT INTO sys_storage VALUES (4, 'column', 'built-in:entity:Administration.Account.IsLocalUser', 'Boolean', 'administration$account', 'islocaluser', 0, NULL);
INSERT INTO sys_storage VALUES (5, 'table', 'built-in:entity:System.FileDocument', '', '', 'system$filedocument', 0, NULL);
INSERT INTO sys_storage VALUES (6, 'column', 'built-in:entity:System.FileDocument.FileID', 'AutoNumber', 'system$filedocument', 'fileid', 0, NULL);
INSERT INTO sys_storage VALUES (7, 'column', 'built-in:entity:System.FileDocument.Name', 'String', 'system$filedocument', 'name', 0, NULL);
INSERT INTO sys_storage VALUES (8, 'column', 'built-in:entity:System.FileDocument.DeleteAfterDownload', 'Boolean', 'system$filedocument', 'deleteafterdownload', 0, NULL);
INSERT INTO sys_storage VALUES (9, 'column', 'built-in:entity:System.FileDocument.Contents', 'Binary', 'system$filedocument', 'contents', 0, NULL);
INSERT INTO sys_storage VALUES (10, 'column', 'built-in:entity:System.FileDocument.HasContents', 'Boolean', 'system$filedocument', 'hascontents', 0, NULL);
INSERT INTO sys_storage VALUES (11, 'column', 'built-in:entity:System.FileDocument.Size', 'Long', 'system$filedocument', 'size', 0, NULL);
INSERT INTO sys_storage VALUES (12, 'column', 'built-in:entity:System.FileDocument.owner', 'built-in:entity:System.FileDocument to built-in:entity:System.User', 'system$filedocument', 'owner', 0, NULL);
INSERT INTO sys_storage VALUES (13, 'column', 'built-in:entity:System.FileDocument.changedBy', 'built-in:entity:System.FileDocument to built-in:entity:System.User', 'system$filedocument', 'changedby', 0, NULL);
INSERT INTO sys_storage VALUES (14, 'column', 'built-in:entity:System.FileDocument.createdDate', 'DateTime', 'system$filedocument', 'createddate', 0, NULL);
INSERT INTO sys_storage VALUES (15, 'column', 'built-in:entity:System.FileDocument.changedDate', 'DateTime', 'system$filedocument', 'changeddate', 0, NULL);
INSERT INTO sys_storage VALUES (16, 'table', 'built-in:entity:System.Image', '', '', 'system$image', 0, NULL);
INSERT INTO sys_storage VALUES (17, 'column', 'built-in:entity:System.Image.PublicThumbnailPath', 'String', 'system$image', 'publicthumbnailpath', 0, NULL);
INSERT INTO sys_storage VALUES (18, 'column', 'built-in:entity:System.Image.EnableCaching', 'Boolean', 'system$image', 'enablecaching', 0, NULL);
INSERT INTO sys_storage VALUES (19, 'table', 'built-in:entity:System.User', '', '', 'system$user', 0, NULL);
INSERT INTO sys_storage VALUES (20, 'column', 'built-in:entity:System.User.Name', 'String', 'system$user', 'name', 0, NULL);
INSERT INTO sys_storage VALUES (21, 'column', 'built-in:entity:System.User.Password', 'HashedString', 'system$user', 'password', 0, NULL);
INSERT INTO sys_storage VALUES (22, 'column', 'built-in:entity:System.User.Active', 'Boolean', 'system$user', 'active', 0, NULL);
INSERT INTO sys_storage VALUES (23, 'column', 'built-in:entity:System.User.Blocked', 'Boolean', 'system$user', 'blocked', 0, NULL);
INSERT INTO sys_storage VALUES (24, 'links', 'built-in:association:System.UserRoles', 'built-in:entity:System.User to built-in:entity:System.UserRole', '', 'system$userroles', 0, NULL);
INSERT INTO sys_storage VALUES (25, 'table', 'built-in:entity:System.UserRole', '', '', 'system$userrole', 0, NULL);
INSERT INTO sys_storage VALUES (26, 'column', 'built-in:entity:System.UserRole.Name', 'String', 'system$userrole', 'name', 0, NULL);
INSERT INTO sys_storage VALUES (27, 'column', 'built-in:entity:System.UserRole.ModelGUID', 'String', 'system$userrole', 'modelguid', 0, NULL);
INSERT INTO sys_storage VALUES (28, 'sequence', 'built-in:entity:System.FileDocument.FileID', 'from 1', '', 'system$filedocument$fileid$seq', 0, NULL);
INSERT INTO sys_storage VALUES (29, 'index', '{"table":"system$user","unique":true,"columns":[{"name":"name","descending":false,"long":false}]}', '', 'system$user', 'system$user$by_name', 0, NULL);
INSERT INTO sys_storage VALUES (30, 'index', '{"table":"system$userrole","unique":true,"columns":[{"name":"modelguid","descending":false,"long":false}]}', '', 'system$userrole', 'system$userrole$by_modelguid', 0, NULL);
INSERT INTO sys_storage VALUES (31, 'table', 'OnsU7pG5ttTv', '', '', 's$gift', 1, NULL);
INSERT INTO sys_storage VALUES (32, 'column', 'BapkiyqAzAAu', 'String', 's$gift', 'note', 1, NULL);
INSERT INTO sys_storage VALUES (33, 'table', '1YHohRpUhx6v', '', '', 's$item', 1, NULL);
INSERT INTO sys_storage VALUES (34, 'column', 'vXV9IsBMsZwA', 'String', 's$item', 'name', 1, NULL);
INSERT INTO sys_storage VALUES (35, 'column', 'QbXghEQYbRjk', 'Long', 's$item', 'count', 1, NULL);
INSERT INTO sys_storage VALUES (36, 'column', 'pPdMyoRfBLol', 'Long', 's$item', 'big', 1, NULL);
INSERT INTO sys_storage VALUES (37, 'column', 'GUHIqpMbEyMJ', 'Decimal', 's$item', 'price', 1, NULL);
INSERT INTO sys_storage VALUES (38, 'column', 'OEkayaOpR8Xk', 'Boolean', 's$item', 'paid', 1, NULL);
INSERT INTO sys_storage VALUES (39, 'column', '5-jjhspI51jR', 'DateTime', 's$item', 'due', 1, NULL);
INSERT INTO sys_storage VALUES (40, 'column', '1ku-oN0h5Jxn', 'Enumeration T9oxG72UY8dX', 's$item', 'state', 1, NULL);
INSERT INTO sys_storage VALUES (41, 'column', 'o3QQ5lNHM28d', 'AutoNumber', 's$item', 'number', 1, NULL);
INSERT INTO sys_storage VALUES (42, 'column', 'JO8J_PQ_VVue', 'HashedString', 's$item', 'secret', 1, NULL);
INSERT INTO sys_storage VALUES (43, 'column', 't6vBN7DBlldT', 'Binary', 's$item', 'bytes', 1, NULL);
INSERT INTO sys_storage VALUES (45, 'column', 'HJe2lfW-Gs3i', '1YHohRpUhx6v to 1YHohRpUhx6v', 's$item', 'item_parent', 1, NULL);
INSERT INTO sys_storage VALUES (46, 'links', '43tu7-i5WrSG', '1YHohRpUhx6v to built-in:entity:System.User', '', 's$item_viewers', 1, NULL);
INSERT INTO sys_storage VALUES (47, 'column', '1YHohRpUhx6v.owner', '1YHohRpUhx6v to built-in:entity:System.User', 's$item', 'owner', 1, NULL);
INSERT INTO sys_storage VALUES (48, 'sequence', 'o3QQ5lNHM28d', 'from 10', '', 's$item$number$seq', 1, NULL);
INSERT INTO sys_storage VALUES (49, 'index', '{"table":"s$item","unique":true,"columns":[{"name":"name","descending":false,"long":false}]}', '', 's$item', 's$item$by_name', 1, NULL);
INSERT INTO sys_storage VALUES (50, 'index', '{"table":"s$item","unique":false,"columns":[{"name":"state","descending":false,"long":false},{"name":"price","descending":true,"long":false}]}', '', 's$item', 's$item$by_state_price', 1, NULL);
INSERT INTO sys_storage VALUES (44, 'column', 'KxY9o36kfcDv', 'String', 's$item', 'gone', 1, 2);
INSERT INTO sys_workspace VALUES (1, 1, 2);
INSERT INTO "system$user" VALUES (2, 1, 'demo', 'scrypt$16384$8$5$i9aipQbA/r4cLPgnxCRehg==$D9tgfQXSS0WoQCKk8YvlXCZRzU4V0kXGoTEoimtxg1U=', true, false);
INSERT INTO "system$userrole" VALUES (1, 25, 'Buyer', 'fal4MlSuBKd0');
INSERT INTO "system$userroles" VALUES (2, 1);
SELECT pg_catalog.setval('"s$item$number$seq"', 11, true);
SELECT pg_catalog.setval('sys_record_ids', 4, true);
SELECT pg_catalog.setval('"system$filedocument$fileid$seq"', 1, false);
ALTER TABLE ONLY "administration$account"
    ADD CONSTRAINT "administration$account$key" PRIMARY KEY (id);
ALTER TABLE ONLY "s$gift"
    ADD CONSTRAINT "s$gift$key" PRIMARY KEY (id);
ALTER TABLE ONLY "s$item"
    ADD CONSTRAINT "s$item$key" PRIMARY KEY (id);
ALTER TABLE ONLY "s$item_viewers"
    ADD CONSTRAINT "s$item_viewers$key" PRIMARY KEY (from_id, to_id);
ALTER TABLE ONLY sys_changes
    ADD CONSTRAINT "sys_changes$key" PRIMARY KEY (id);
ALTER TABLE ONLY sys_demo_users
    ADD CONSTRAINT "sys_demo_users$key" PRIMARY KEY (name);
ALTER TABLE ONLY sys_documents
    ADD CONSTRAINT "sys_documents$key" PRIMARY KEY (id);
ALTER TABLE ONLY sys_keys
    ADD CONSTRAINT "sys_keys$key" PRIMARY KEY (hash);
ALTER TABLE ONLY sys_revisions
    ADD CONSTRAINT "sys_revisions$key" PRIMARY KEY (change_id, document_id);
ALTER TABLE ONLY sys_storage
    ADD CONSTRAINT "sys_storage$key" PRIMARY KEY (number);
ALTER TABLE ONLY sys_workspace
    ADD CONSTRAINT "sys_workspace$key" PRIMARY KEY (id);
ALTER TABLE ONLY "system$filedocument"
    ADD CONSTRAINT "system$filedocument$key" PRIMARY KEY (id);
ALTER TABLE ONLY "system$image"
    ADD CONSTRAINT "system$image$key" PRIMARY KEY (id);
ALTER TABLE ONLY "system$user"
    ADD CONSTRAINT "system$user$key" PRIMARY KEY (id);
ALTER TABLE ONLY "system$userrole"
    ADD CONSTRAINT "system$userrole$key" PRIMARY KEY (id);
ALTER TABLE ONLY "system$userroles"
    ADD CONSTRAINT "system$userroles$key" PRIMARY KEY (from_id, to_id);
CREATE INDEX "s$item$45" ON "s$item" USING btree (item_parent NULLS FIRST);
CREATE INDEX "s$item$47" ON "s$item" USING btree (owner NULLS FIRST);
CREATE UNIQUE INDEX "s$item$by_name" ON "s$item" USING btree (name NULLS FIRST);
CREATE INDEX "s$item$by_state_price" ON "s$item" USING btree (state NULLS FIRST, price DESC NULLS LAST);
CREATE INDEX "s$item_viewers$46" ON "s$item_viewers" USING btree (to_id NULLS FIRST);
CREATE INDEX "system$filedocument$12" ON "system$filedocument" USING btree (owner NULLS FIRST);
CREATE INDEX "system$filedocument$13" ON "system$filedocument" USING btree (changedby NULLS FIRST);
CREATE UNIQUE INDEX "system$user$by_name" ON "system$user" USING btree (name NULLS FIRST);
CREATE UNIQUE INDEX "system$userrole$by_modelguid" ON "system$userrole" USING btree (modelguid NULLS FIRST);
CREATE INDEX "system$userroles$24" ON "system$userroles" USING btree (to_id NULLS FIRST);
ALTER TABLE ONLY "s$item"
    ADD CONSTRAINT "s$item_item_parent_fkey" FOREIGN KEY (item_parent) REFERENCES "s$item"(id) ON DELETE SET NULL;
ALTER TABLE ONLY "s$item"
    ADD CONSTRAINT "s$item_owner_fkey" FOREIGN KEY (owner) REFERENCES "system$user"(id) ON DELETE SET NULL;
ALTER TABLE ONLY "s$item_viewers"
    ADD CONSTRAINT "s$item_viewers_from_id_fkey" FOREIGN KEY (from_id) REFERENCES "s$item"(id) ON DELETE CASCADE;
ALTER TABLE ONLY "s$item_viewers"
    ADD CONSTRAINT "s$item_viewers_to_id_fkey" FOREIGN KEY (to_id) REFERENCES "system$user"(id) ON DELETE CASCADE;
ALTER TABLE ONLY "system$filedocument"
    ADD CONSTRAINT "system$filedocument_changedby_fkey" FOREIGN KEY (changedby) REFERENCES "system$user"(id) ON DELETE SET NULL;
ALTER TABLE ONLY "system$filedocument"
    ADD CONSTRAINT "system$filedocument_owner_fkey" FOREIGN KEY (owner) REFERENCES "system$user"(id) ON DELETE SET NULL;
ALTER TABLE ONLY "system$userroles"
    ADD CONSTRAINT "system$userroles_from_id_fkey" FOREIGN KEY (from_id) REFERENCES "system$user"(id) ON DELETE CASCADE;
ALTER TABLE ONLY "system$userroles"
    ADD CONSTRAINT "system$userroles_to_id_fkey" FOREIGN KEY (to_id) REFERENCES "system$userrole"(id) ON DELETE CASCADE;
