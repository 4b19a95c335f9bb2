/** By language, the words that shape a question and say nothing of its subject. */
export const STOP_WORDS: Record<string, string> = {
  en: `a about also am an and any anything are as at be been but by can can't could did do does doesn't don't for
    from get got had has have hello hey hi how how's i i'd i'm if in into is isn't it it's its just know let like
    many may me might much must my no not of ok okay on or our please shall should so some tell than thank thanks
    that that's the their them then there there's these they this those to too us want was we we'd we're were what
    what's when when's where where's whether which who who's whom why will with wondering would yes you your`,
  es: `a al algo como con cual cuales cuando cuanta cuantas cuanto cuantos de del donde el ella en es esta estan este
    esto favor gracias hay hola la las le lo los me mi mis no nos o para pero podemos por puede pueden puedo que
    quien quiero saber se si son su sus te tiene tienen tu un una ustedes y yo`,
  pt: `a ao aos as com como da das de do dos e em esta estao este eu favor gostaria ha isso mas me meu minha na nao
    nas no nos o obrigada obrigado oi ola onde os ou para pode podem podemos por posso quais qual quando quanta
    quanto quantos que quem quero saber sao se seu sua tem um uma voce voces`,
  fr: `a au aux avec avez bonjour ce ces cette combien comment dans de des du elle en est et il ils je la le les ma
    mais me merci mes mon ne nous on ou par pas peut peux plait pour pourquoi pouvez puis quand que quel quelle
    quelles quels qui quoi savoir se si sont sur un une vos votre voudrais vous y`,
  de: `aber am an auch auf bei bitte danke darf das dem den der des die du ein eine einem einen einer es für gibt
    haben hallo hat ich ihr ihre im in ist kann können man mein meine meinen mich mir mit möchte nicht ob oder sie
    sind und uns viel von wann warum was welche welcher wer werden wie wir wird wo zu zum zur`,
  it: `a al alla c'è che chi ci ciao come con cosa da dei del della di dove e favore gli grazie ha hanno i il in io
    la le lo ma mi mia mio nel nella non o per perché posso può qual quale quali quando quanto sapere se si sono
    su un una uno vorrei`,
};

/** In scripts of their own, so they are safe to drop whatever the language. */
export const CJK_STOP_WORDS = `的 了 吗 嗎 呢 吧 啊 是 有 在 和 我 你 您 我们 我們 你们 你們 请 請 请问 請問 可以 能 什么 什麼 怎么 怎麼
  哪里 哪裡 在哪 多少 几 幾 几点 幾點 时候 時候 有没有 何 何時 私`;
