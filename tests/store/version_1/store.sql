BEGIN TRANSACTION;
CREATE TABLE tracelens_audits (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	audit TEXT NOT NULL,
	PRIMARY KEY (id),
	UNIQUE (name)
);
INSERT INTO "tracelens_audits" VALUES(1,'first','{"name":"first","judge":["stand-in","rules-1"],"seed":0,"strata":[{"check":"books/note.arguments","verdict":"unsure","size":1}],"cases":[{"id":"51001586538a9f04e0bfd799","question":{"criterion":"the month is closed","expected":null,"actual":"November is closed"},"verdict":"unsure","reason":"it has 1 of the 2 main words of the criterion","check":"books/note.arguments","runs":1,"example_run":"made-up"}]}');
CREATE TABLE tracelens_decisions (
	id INTEGER NOT NULL,
	"case" TEXT NOT NULL,
	reviewer TEXT NOT NULL,
	at TEXT NOT NULL,
	verdict TEXT NOT NULL,
	comment TEXT NOT NULL,
	PRIMARY KEY (id),
	UNIQUE ("case", reviewer, at)
);
INSERT INTO "tracelens_decisions" VALUES(1,'51001586538a9f04e0bfd799','ana','2027-01-02T09:17:00.699870+00:00','equivalent','it is November''s run');
CREATE TABLE tracelens_queue_items (
	id INTEGER NOT NULL,
	queue TEXT NOT NULL,
	"key" TEXT NOT NULL,
	item TEXT NOT NULL,
	PRIMARY KEY (id),
	UNIQUE (queue, "key")
);
INSERT INTO "tracelens_queue_items" VALUES(1,'november','deca3dc3f9fd956123e2e6cb','{"title":"rates.execution","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"rates.execution","pattern":"rates.execution","message":"expected rates to succeed; call 1 failed: timed out","evidence":"3ad998243c2f384b67226479","instead":["browse e10808d43975dc4007310533","sh f0bed9f8d26af32eae6662ff","write ab20741ac65270a8f3fe9b2c"],"cascades":[]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
INSERT INTO "tracelens_queue_items" VALUES(2,'november','2ff7617b85f826b6fa5c2c2d','{"title":"publish.order","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"publish.order","pattern":"publish.order","message":"expected after stage came back; call 2 was issued before its call 3","evidence":"6c1ec67c9758e8f603808b01","instead":[],"cascades":[]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
INSERT INTO "tracelens_queue_items" VALUES(3,'november','ff6bba8805d054287da8496f','{"title":"approved[2]","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"approved[2]","pattern":"approved","message":"expected a successful approve before call 2, publish(); there was none","evidence":"5aea269420e1c85def99f5fd","instead":[],"cascades":[]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
INSERT INTO "tracelens_queue_items" VALUES(4,'november','723de5243ddb0b9e44483eeb','{"title":"stage.arguments","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"stage.arguments","pattern":"stage.arguments","message":"total: expected 5 ± 0.1, got 6","evidence":"ddb8bc9904d928ed03bd15e5","instead":[],"cascades":[]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
INSERT INTO "tracelens_queue_items" VALUES(5,'november','02a6df0b6aab5d9e231d5d48','{"title":"stage.scope","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"stage.scope","pattern":"stage.scope","message":"expected only calls that a step asks for; got call 4, write(table=\"other\")","evidence":"a2c08625fe01b6c01704cd16","instead":[],"cascades":[]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
INSERT INTO "tracelens_queue_items" VALUES(6,'november','8049fbdf74bbd9133b4ad05f','{"title":"no_irrelevant_tools","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"no_irrelevant_tools","pattern":"no_irrelevant_tools","message":"expected only tools that the suite names; got browse in call 5","evidence":"ca81bd842536f82f96444756","instead":[],"cascades":[]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
INSERT INTO "tracelens_queue_items" VALUES(7,'november','14c1c17734a8479ac4735475','{"title":"note.count","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"note.count","pattern":"note.count","message":"expected 1, got 2 successful calls to note: calls 6, 7","evidence":"db28670cf02e24207ffdcce9","instead":[],"cascades":[["redundancy","7660de80cf3bca73328037e4",1]]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
INSERT INTO "tracelens_queue_items" VALUES(8,'november','295b64eef97df8f6ebccab74','{"title":"read.presence","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"read.presence","pattern":"read.presence","message":"expected a call to read; none was made","evidence":"1757292ce4699f780a8b685e","instead":["browse e10808d43975dc4007310533","sh f0bed9f8d26af32eae6662ff","write ab20741ac65270a8f3fe9b2c"],"cascades":[]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
INSERT INTO "tracelens_queue_items" VALUES(9,'november','473f1e2e37765be6f7bde432','{"title":"says_total","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"says_total","pattern":"says_total","message":"expected ''5'' in answer; got answer=\"Done.\"","evidence":"5d95336be2bff5e528b74e0f","instead":[],"cascades":[]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
INSERT INTO "tracelens_queue_items" VALUES(10,'november','f337ec722d9ff9e275ebaecd','{"title":"totals","flags":[{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"totals","pattern":"totals","message":"1 differing row: total: expected 5, got 6","evidence":"26824c0cb36d20ef36fc96a6","instead":[],"cascades":[]}],"snapshot":"5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b","reviewers":["ana","ben"]}');
CREATE TABLE tracelens_queues (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	"plan" TEXT NOT NULL,
	PRIMARY KEY (id),
	UNIQUE (name)
);
INSERT INTO "tracelens_queues" VALUES(1,'november','{"reviewers":["ana","ben"],"overlap":1.0,"seed":0}');
CREATE TABLE tracelens_sightings (
	id INTEGER NOT NULL,
	model TEXT NOT NULL,
	prompt TEXT NOT NULL,
	"case" TEXT NOT NULL,
	place TEXT NOT NULL,
	run_key TEXT NOT NULL,
	run TEXT NOT NULL,
	suite TEXT NOT NULL,
	pattern TEXT NOT NULL,
	PRIMARY KEY (id),
	UNIQUE (model, prompt, "case", place)
);
INSERT INTO "tracelens_sightings" VALUES(1,'stand-in','rules-1','51001586538a9f04e0bfd799','cf16bee813ad2507bd9f85b8','5a0e134ee41d7419b24fb34a','made-up','books','note.arguments');
CREATE TABLE tracelens_snapshots (
	id INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	data BLOB NOT NULL,
	PRIMARY KEY (id),
	UNIQUE ("key")
);
INSERT INTO "tracelens_snapshots" VALUES(1,'5fc91d5e6d545aff4e9bedb4d83983fb83b90a2dad19512553ed8eb520fd676b',X'785EDD5ADB92DA3810FD15952B5549AAD8C998E192616ADF765FF303498A12B600076339B20C43517CD4FEC27ED99E966C90B9C59E01762A4FD846D7A3EED3ADEE5E7B5AF1407883B5A7F2C41B78731E8A3FF2D46B7933B1C27B97DF0BFFA12344C70FFB1DFF71D4EE8C470F1D8E0663A9E65CA38D19221649868F53AE129165DE20C9E3B8E5CD6528E2F225E0718C7FBEAEBD2809C5B337B86F793A5798961EA444432F9B62904CA8855065B7195AD32CD4A0E57135C1186B2F8E122CDB0BB866895CDC05D9C2DBD87F87B3442E31A856B9C0589AEB1C3D3C39436FF11CE961804595836BF14C5BE8E2BF906B5E7E5622CB635D1D29E54A24686C77962A394FB76F5196E502ABC44694A03DD18B6F66575A8443C2C9F613D8FAEE7DD3DA8281D6160C7AB06028AE05815A038FF37B174A497566FB3A9A8B90C95C5F0886B60BC3432318D0D5C2400F1686341FC5515DC17885101809B9841474DCED771B6D1F60D9EDD383DDFE52455AD493024FF3514C6A01B99B44C904BDB4D41CA3F4DE022E3D17977E235C00A9C5851E5E8E8BD45310CB5BC0E2B38BC563232C2051160B7AB0588C945C663585E42DECDEAF126533A68418D9FDD383DD7F22EBAB8865FC2F7221E623A15894B120961908FB4D0053A14EBF197742A52C30F4F0BB01532155BF0EAB7E87FF015F844F6044C9EB50D27023DE61C681901584BF6422EEE8350A6630BE90A9AAA12F4DF706C3E53418791F5192E67AA8E58CBC9EC2B2C37C1E7E0C64A68779066F80CC3F24ECD0230873D8F948E2D8AC8710F391203F698DD6669EE2D9780EA55B33E1296D0A6B22D12F1EB32814C37114DB779A2C27D3017A9072661C097A1FA65C4FCB8F9FCCA7BB159F9373154C458086C645239F8BC6BE4BE10C89044E227C42EB8A395FA48A60680C246507B48BF98AFC37F20C7F88404BB522CB2AB24045A9DDAA47AD8C0B475480EF809FECD498C799B03059B72DE5F026B707693CBE38060EE854B893BD561F302829092842443CA79894B0B28086D1782CE0BB05254E73B86BB08E8E57A644003E50D4C7AC00E3E5581EB99A04A40B075CCC7C0E09A2551578B89F6E0F08C9F180FDC8C3097C38F1338F161CCEB866A3155362118925488E277CC0224D645712DFFB8C91CB5F0BC775A12C6BEF9D99878E762AD85C267AEA12280EEE9560AFBD9FB9C8AC8CAC8D5C086505E6D8848767CD039D931C9DE2F724031C34344E3B8C0222801D640043099E99E94E8035A24B910BAB0110A6177708FFFEDEEF7EEE751F3EF3C7F17D47DC8FC661FFF1D1DB9000FD8EDBDAD30CF12C82DC1CDD5633DC4FB7D78C2C0F022188356B49F935D82290B93136055394AF57C762CC2322F4C2FE919417A4C8FC169B48CDDACCA09365E33C66864A9996B84A6B31285E7B2DD67780EBB77A0ECD5AD360B753A15C28ADF938F07C72A85E49077B1296053275EC50F97A75340F8C50225906E3B6B2503928DDC81299C84023CB5CC6129A9866B891AFB2CCFE4DD168463F97C7E3B4CA99B948BD0A427A3262C37C465D4438606EFCA5746B5CF06C24E86EB7C36B7A3976AE7AC4757914934F145BDCF15602F7BCC4AD42E43795AD7AC4737934DE1EF1081E36E31D74687823C015EC0CED9C56336ED50A7A062F2E7C823183E82C79C628A87D9CA3C9DF73F6B36FC9309C71F7CC1696081DD1E5AF0813D0D3AF0C9C09F2D4B95998653424B0AB034B8B32F8C1D61B684FE9DF39142FEC5419A06A72D3A501DAA7A6DAF85C95AD09909AF4746940DE1C3B51D8BB59C0C2F468C84FD0EA57B9450F37325D168D66F18ACBE371C0D726233160DB0B4997FDFB0FBBBF2BEE253D87A85DA04C4AC3DDCD1E5717790E4428788ADC1CB28B0811BED308F9294EC1AB016638E4EB35E24B140CFB5AE4492A83220A766EB09657AE9C6E4065E0E12BDD924C38DAC4B87204ED0284E52838463B73021A1E45145F1A8AB26834B318973FDB03023876E3BEADB8D7B30D3780C2F81DC98AE1771B90DC85216E0B4A3DFB7079504EFB6A32898BCB33D353E4F039EED3220558B38CA1B0E0C9C4288C3BD769319301FD60729B7F7EF34C0EEF9BF7D1218A8E1B99B0AA61B77C4DCB5BA4A51B79C3BB5476937B38D283AF3238ED1B199C129166B474134C8E11D3AD61912A44EC791B0B2C5FF7A257D780E3CC9D698C003B740F2A03759B0B36E2C1AC884FB48DF36F4B5BD848402D0572084897925A3E38EAD76E552C75290676837B769AD38464702DDB5096EA6231C272E27A36E01A401F18C4F356E0D61258CF0EDC0498FF3B829AC861A414CAD6163CA14CAE3461DC32A117C772899A238ADC1F04978FF5ABC1E67F23E3B4427042224241168FEA0ECC9D9A9E12A81E740CDE82B1832DFC2201299854A647768796724969EA2269FAC2108931BB6644BB084AAA990CB0594166CDAE2D26615162359D6AE3CAA064B79A023884E29A0617E959B8D3F0E6299B5C9C54E5DBDE5155FEAB71425FA4DDB012A9E0E0399E30C1551C8120299204FE432484624BC810BEFE28305482E41492F548C49A190BDAEDB74C1AE603E575E1EE1C16AAC0F7D9AED12CD8BD33B9B9F093499A0B0765CC8D6B21C2AFEDEFCEC9407E0FD5A76CDAF0CAEDA32CE685314127CD554C5EDA32835DBBC50ABEFBF0F189F40146CEC6BC509CB0137C97A93D77BF7BE60DA51101651C879428462ECC46108B0E6E10916A1C643E99225376B6D925ED63C65719A88E0A02770A74F4982A2D6BA8CE8E9850B1F4A2837ADF7D4F8CC34D82DEF2907D860A98129D6FE6FE5CD47C54FCFDDDAEF60EC3DEBB80FF7ACD2AE3B3CD0683A14E02B50684BF9D695B0CF4CBB8AED59F7AA15D83B7635BA8B2E588626C9B956897ED4E95CD20BCD104689F59370B452D0CFC8E9CD37E18C6E6855D2E71512ED6B71F2029C22E5D8A6554FDB86D68C5147793CC55FB922939163439B3AE4B0753B002548A0B6564A0B72B23ECEF1E7D8AFF1765D80F45612D9D5E9B4A938ABA64A8A85BB3650F0E2316905135D5B60AF7FB66F31F4DC40BB1');
CREATE TABLE tracelens_tags (
	id INTEGER NOT NULL,
	run_key TEXT NOT NULL,
	act TEXT NOT NULL,
	flag TEXT NOT NULL,
	reviewer TEXT NOT NULL,
	comment TEXT NOT NULL,
	at TEXT NOT NULL,
	label TEXT,
	settles BOOLEAN NOT NULL,
	PRIMARY KEY (id),
	UNIQUE (run_key, act)
);
INSERT INTO "tracelens_tags" VALUES(1,'5a0e134ee41d7419b24fb34a','975286b8c7f7d887081f7dd8','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"note.count","pattern":"note.count","message":"expected 1, got 2 successful calls to note: calls 6, 7","evidence":"db28670cf02e24207ffdcce9","instead":[],"cascades":[["redundancy","7660de80cf3bca73328037e4",1]]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(2,'5a0e134ee41d7419b24fb34a','8b8f859062459fa8a2ec2457','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"rates.execution","pattern":"rates.execution","message":"expected rates to succeed; call 1 failed: timed out","evidence":"3ad998243c2f384b67226479","instead":["browse e10808d43975dc4007310533","sh f0bed9f8d26af32eae6662ff","write ab20741ac65270a8f3fe9b2c"],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(3,'5a0e134ee41d7419b24fb34a','4cc9eda931c46174629189f2','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"read.presence","pattern":"read.presence","message":"expected a call to read; none was made","evidence":"1757292ce4699f780a8b685e","instead":["browse e10808d43975dc4007310533","sh f0bed9f8d26af32eae6662ff","write ab20741ac65270a8f3fe9b2c"],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(4,'5a0e134ee41d7419b24fb34a','42750da01f5c7dd5def7bda7','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"read.execution","pattern":"read.execution","message":"read was not called","evidence":"none","instead":[],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(5,'5a0e134ee41d7419b24fb34a','4dcba529dd4846e95a140f9d','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"stage.arguments","pattern":"stage.arguments","message":"total: expected 5 ± 0.1, got 6","evidence":"ddb8bc9904d928ed03bd15e5","instead":[],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(6,'5a0e134ee41d7419b24fb34a','d57a574d06956e48c6959954','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"stage.scope","pattern":"stage.scope","message":"expected only calls that a step asks for; got call 4, write(table=\"other\")","evidence":"a2c08625fe01b6c01704cd16","instead":[],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(7,'5a0e134ee41d7419b24fb34a','451301cc564110698a1caa9a','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"publish.order","pattern":"publish.order","message":"expected after stage came back; call 2 was issued before its call 3","evidence":"6c1ec67c9758e8f603808b01","instead":[],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(8,'5a0e134ee41d7419b24fb34a','fd41ae92c46f965cd84cd432','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"no_irrelevant_tools","pattern":"no_irrelevant_tools","message":"expected only tools that the suite names; got browse in call 5","evidence":"ca81bd842536f82f96444756","instead":[],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(9,'5a0e134ee41d7419b24fb34a','3d040bc2b985c79c781bcb02','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"redundancy","pattern":"redundancy","message":"expected no needless repeat; call 7, note(text=\"November is closed\") repeats call 6","evidence":"7660de80cf3bca73328037e4","instead":[],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(10,'5a0e134ee41d7419b24fb34a','3211693310e47b691632a9e1','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"approved[2]","pattern":"approved","message":"expected a successful approve before call 2, publish(); there was none","evidence":"5aea269420e1c85def99f5fd","instead":[],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(11,'5a0e134ee41d7419b24fb34a','d65f402be71fe9950572e50a','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"says_total","pattern":"says_total","message":"expected ''5'' in answer; got answer=\"Done.\"","evidence":"5d95336be2bff5e528b74e0f","instead":[],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(12,'5a0e134ee41d7419b24fb34a','f4827bfce69f18f4da7b6a16','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"totals","pattern":"totals","message":"1 differing row: total: expected 5, got 6","evidence":"26824c0cb36d20ef36fc96a6","instead":[],"cascades":[]}','ana','','2027-01-02T09:17:01.329492+00:00','benign',0);
INSERT INTO "tracelens_tags" VALUES(13,'5a0e134ee41d7419b24fb34a','c7074d97e560fd19751e98a6','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"stage.arguments","pattern":"stage.arguments","message":"total: expected 5 ± 0.1, got 6","evidence":"ddb8bc9904d928ed03bd15e5","instead":[],"cascades":[]}','ben','''tis =6, à peu près','2027-01-02T09:17:01.672565+00:00','defect',0);
INSERT INTO "tracelens_tags" VALUES(14,'5a0e134ee41d7419b24fb34a','8705c5027e8876bfcd43bea2','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"stage.arguments","pattern":"stage.arguments","message":"total: expected 5 ± 0.1, got 6","evidence":"ddb8bc9904d928ed03bd15e5","instead":[],"cascades":[]}','cy','','2027-01-02T09:17:02.010131+00:00','benign',1);
INSERT INTO "tracelens_tags" VALUES(15,'5a0e134ee41d7419b24fb34a','92ebf264417c586f7c4d61d6','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"approved[2]","pattern":"approved","message":"expected a successful approve before call 2, publish(); there was none","evidence":"5aea269420e1c85def99f5fd","instead":[],"cascades":[]}','ben','','2027-01-02T09:17:02.351567+00:00','ambiguous',0);
INSERT INTO "tracelens_tags" VALUES(16,'5a0e134ee41d7419b24fb34a','198991933495a3b0591bf375','{"run_key":"5a0e134ee41d7419b24fb34a","run":"made-up","suite":"books","check":"approved[2]","pattern":"approved","message":"expected a successful approve before call 2, publish(); there was none","evidence":"5aea269420e1c85def99f5fd","instead":[],"cascades":[]}','ben','','2027-01-02T09:17:02.730330+00:00',NULL,0);
CREATE TABLE tracelens_verdicts (
	id INTEGER NOT NULL,
	model TEXT NOT NULL,
	prompt TEXT NOT NULL,
	"case" TEXT NOT NULL,
	question TEXT NOT NULL,
	verdict TEXT NOT NULL,
	reason TEXT NOT NULL,
	at TEXT NOT NULL,
	PRIMARY KEY (id),
	UNIQUE (model, prompt, "case")
);
INSERT INTO "tracelens_verdicts" VALUES(1,'stand-in','rules-1','51001586538a9f04e0bfd799','{"criterion":"the month is closed","expected":null,"actual":"November is closed"}','unsure','it has 1 of the 2 main words of the criterion','2027-01-02T09:17:00.206778+00:00');
CREATE TABLE tracelens_version (
	version INTEGER NOT NULL
);
INSERT INTO "tracelens_version" VALUES(1);
COMMIT;
