const words = (text: string): ReadonlySet<string> => new Set(text.toLowerCase().trim().split(/\s+/));

/** Words of the language that a parenthesis can follow, and that never name an object. */
export const KEYWORDS = words(`
  if else and or not xor in like when where while case to step each using given otherwise return order unique by
  blocking skip new on output input noOutput outputIfDetail default`);

export const GX_FUNCTIONS = words(`
  abs acos addDays addMth addYr after age asc asin ask atan average browserId browserVersion byteCount call cDoW chr
  cMonth color cols compare concat confirm confirmed cos count create createFromUrl ctoD ctoT cursor day decrypt64
  deleteFile dfrClose dfrGDate dfrGNum dfrGTxt dfrNext dfrOpen dfwClose dfwNext dfwOpen dfwPDate dfwPNum dfwPTxt doW
  dtoC encrypt64 eoM exists exp fileExist find format formatTZ fromBase64 getCookie getDataStore getEncryptionKey
  getLanguage getLanguageProperty getLocation getMessageText getSiteKey getSOAPErr getSOAPErrMsg getTheme gxGetMLi
  gxMLines gxNewLine hour idle iif int isNull len level link ln loadBitmap log lower lTrim max milliSecond min minute
  mod modified month msg newLine now null nullValue old openDocument padL padR pathToUrl popup previous printDocument
  prompt random readRegKey refresh remoteAddr returnOnClick rgb round roundToEven rows rSeed rTrim second serverDate
  serverNow serverTime setCookie setEnvProperty setLanguage setTheme setUserId setWrkSt shell sin sleep space sqrt str
  strReplace strSearch strSearchRev submit subStr sum sysDate sysTime tAdd tan tDiff time toBase64 today
  toFormattedString trim trunc ttoC udf udp upper urlDecode urlEncode userCls userId val wrkSt writeRegKey xsltApply
  year ymdhmsToT ymdToD`);

export const RULES = words(`
  accept add allowNulls color default default_mode equal error error_handler hidden msg noAccept noCheck noConfirm
  noPrompt noRead order output output_file parm printer prompt refCall refMsg search serial submit subtract update
  workfile_lines xorder`);

/** The variables that GeneXus provides, without their `&`. */
export const STANDARD_VARIABLES = words(`
  pgmName pgmDesc today time mode msg output page line err errMsg gxDbErr gxDbTxt gxDbSqlState gxOper gxErrTbl gxErrOpt
  gxRemove restMethod restCode restServiceName`);

/** What can follow a domain's name and a dot, besides its values. */
export const DOMAIN_METHODS = words('convert elements enumerationDescription fromString');

/** GeneXus's own types that can come before `.Create(…)` or `.Link(…)`. */
export const STATIC_TYPES = words('window form guid geoPoint geography');
