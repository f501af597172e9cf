-- What release 2e59312 added to the sample workspace of format 2 when it was given credentials. Each starts with "hush".
INSERT INTO sys_changes (id, made_at, author, user_id, key_id, client, message, summary, consequences) VALUES (6, '2026-12-31T19:04:19.839Z', 'owner', NULL, NULL, 'cli', 'Use hush-first', '["Created module: Old","Created constant: Old.StripeApiKey","Created constant: Old.DbPassword","Created constant: Old.Gone","Created microflow: Old.Send"]', '{"details":[],"values":[],"access":[],"losses":[]}');
INSERT INTO sys_changes (id, made_at, author, user_id, key_id, client, message, summary, consequences) VALUES (7, '2026-12-31T19:04:20.729Z', 'owner', NULL, NULL, 'cli', NULL, '["Dropped constant: Old.Gone","Modified constant: Old.StripeApiKey","Modified microflow: Old.Send"]', '{"details":[],"values":[],"access":[],"losses":[]}');
INSERT INTO sys_changes (id, made_at, author, user_id, key_id, client, message, summary, consequences) VALUES (8, '2026-12-31T19:04:21.768Z', 'owner', NULL, NULL, 'cli', NULL, '["Created flow: Old.Fetch"]', '{"losses":[]}');
INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids) VALUES (6, '5huYlZGeLlbN', 'mdl', 'microflow', 'Old.Send', 'create or modify microflow Old.Send ($Url: String)
returns String
begin
  call rest service get $Url + ''/?api_key=hush-query''
    header ''X-Token'' = ''Bearer '' + ''hush-bearer''
    auth basic ''ann'' password ''[password 593b2dc0faf5]''
    returns nothing;
  return @Old.StripeApiKey + '' '' + @Old.DbPassword;
end;', '{}');
INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids) VALUES (6, 'Hk1Q_ehYzGqH', 'mdl', 'constant', 'Old.StripeApiKey', 'create or modify constant Old.StripeApiKey ( Type: String(unlimited), DefaultValue: ''hush-first'' );', '{}');
INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids) VALUES (6, 'OC8ItkYapXnh', 'mdl', 'module', 'Old', 'create or modify module Old;', '{}');
INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids) VALUES (6, 'mBGgqTh_3XUx', 'mdl', 'constant', 'Old.DbPassword', 'create or modify constant Old.DbPassword ( Type: String(unlimited), DefaultValue: ''[password 3a69e0fc4d8d]'' );', '{}');
INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids) VALUES (6, 'oBicnVdQrw8E', 'mdl', 'constant', 'Old.Gone', 'create or modify constant Old.Gone ( Type: String(unlimited), DefaultValue: ''https://ann:hush-dropped@example.com'' );', '{}');
INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids) VALUES (7, '5huYlZGeLlbN', 'mdl', 'microflow', 'Old.Send', 'create or modify microflow Old.Send ($Url: String)
returns String
begin
  call rest service get $Url + ''/?api_key=hush-query''
    header ''X-Token'' = ''Bearer '' + ''hush-bearer''
    auth basic ''ann'' password ''[password d54e6ffb8a57]''
    returns nothing;
  return @Old.StripeApiKey + '' '' + @Old.DbPassword;
end;', '{}');
INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids) VALUES (7, 'Hk1Q_ehYzGqH', 'mdl', 'constant', 'Old.StripeApiKey', 'create or modify constant Old.StripeApiKey ( Type: String(unlimited), DefaultValue: ''hush-second'' );', '{}');
INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids) VALUES (7, 'oBicnVdQrw8E', 'mdl', 'constant', 'Old.Gone', NULL, '{}');
INSERT INTO sys_revisions (change_id, document_id, language, kind, name, text, member_ids) VALUES (8, '6U6ufL0U_ogv', 'flow', 'flow', 'Old.Fetch', 'const _flow = { config: { apiKey: "hush-config" } }

function Fetch({ input, config }) {
  http.get({ url: input.url, headers: { "X-API-Key": config.apiKey, Authorization: "Bearer hush-flow" } })
}
', '{}');
INSERT INTO sys_documents (id, change_id, language, kind, name, text, member_ids) VALUES ('OC8ItkYapXnh', 6, 'mdl', 'module', 'Old', 'create or modify module Old;', '{}');
INSERT INTO sys_documents (id, change_id, language, kind, name, text, member_ids) VALUES ('mBGgqTh_3XUx', 6, 'mdl', 'constant', 'Old.DbPassword', 'create or modify constant Old.DbPassword ( Type: String(unlimited), DefaultValue: ''[password 3a69e0fc4d8d]'' );', '{}');
INSERT INTO sys_documents (id, change_id, language, kind, name, text, member_ids) VALUES ('Hk1Q_ehYzGqH', 7, 'mdl', 'constant', 'Old.StripeApiKey', 'create or modify constant Old.StripeApiKey ( Type: String(unlimited), DefaultValue: ''hush-second'' );', '{}');
INSERT INTO sys_documents (id, change_id, language, kind, name, text, member_ids) VALUES ('5huYlZGeLlbN', 7, 'mdl', 'microflow', 'Old.Send', 'create or modify microflow Old.Send ($Url: String)
returns String
begin
  call rest service get $Url + ''/?api_key=hush-query''
    header ''X-Token'' = ''Bearer '' + ''hush-bearer''
    auth basic ''ann'' password ''[password d54e6ffb8a57]''
    returns nothing;
  return @Old.StripeApiKey + '' '' + @Old.DbPassword;
end;', '{}');
INSERT INTO sys_documents (id, change_id, language, kind, name, text, member_ids) VALUES ('6U6ufL0U_ogv', 8, 'flow', 'flow', 'Old.Fetch', 'const _flow = { config: { apiKey: "hush-config" } }

function Fetch({ input, config }) {
  http.get({ url: input.url, headers: { "X-API-Key": config.apiKey, Authorization: "Bearer hush-flow" } })
}
', '{}');
INSERT INTO sys_drafts (holder, language, kind, name_key, name, text, base_revision, saved_at) VALUES ('owner owner', 'flow', 'flow', 'old.fetch', 'Old.Fetch', 'const _flow = { config: { apiKey: "hush-draft" } }

function Fetch({ input, config }) {
  http.get({ url: input.url, headers: { "X-API-Key": config.apiKey, Authorization: "Bearer hush-flow" } })
}
', '0e2d9e5f6ad011f07501ca4dda970489b935ce97748ba7d66ab9835f3873f6d5', '2026-12-31T19:04:22.729Z');
INSERT INTO sys_notes (name, text) VALUES ('password/[password 3a69e0fc4d8d]', 'hush-marked');
INSERT INTO sys_notes (name, text) VALUES ('password/[password 593b2dc0faf5]', 'hush-basic-1');
INSERT INTO sys_notes (name, text) VALUES ('password/[password d54e6ffb8a57]', 'hush-basic-2');
UPDATE sys_workspace SET last_change = 8;
