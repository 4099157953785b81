"""The endings by which a word's forms differ, in languages of the Latin script other than English.

They are spelled as `terms.fold` leaves them. Two words may be forms of one if they differ only by
two endings of the same language, or by having one.
"""

ENDINGS = {
    "czech and slovak": "a e i o u y em om ou ami emi ach ech ich am um ovi ove ov eho emu ym ych "
    "ymi at it",
    "danish and norwegian": "e en et er ene erne ne n t r s a ens ets ede te",
    "dutch": "e en s t te ten de den je jes tje eren",
    "finnish": "a n t ssa sta lla lta lle ksi na an en in on un ni si mme ja ta ia ita jen ien "
    "issa ista illa ille",
    "french": "e s es x al aux er ez ent ee ees ons ait ais ir is it ne nes le les",
    "german": "e en n er ern es s em st t te ten et ete eten in innen se sen nen",
    "hungarian": "a e k t ok ek ak ot et at ban ben ba be bol nak nek val vel on en n ra re rol "
    "hoz hez nal nel tol om em am m ja je i",
    "indonesian": "nya ku mu kan an i lah",
    "italian": "a e i o he hi io are ere ire ato ata ati ate ito uto iamo ano ono",
    "latvian and lithuanian": "a e i o u s as is us ys os es ai ei ui am em iem iu io ius iuje oje "
    "eje yje ams ais ose uose",
    "polish": "a e i o u y ie iu ia em iem om ow owi owie ach ami ego emu ej ym ych ymi ek ka ku "
    "ki kiem ce ac ic am",
    "portuguese": "a e o s as es os ao oes aes al ais el eis m ns ar er ir ado ada ido ida ou "
    "ei am",
    "romanian": "a e i u ul ului ii ile ilor le lor ele elor ei uri urile ua",
    "serbo-croatian and slovene": "a e i o u om em ima ama ovi ove ova og oj ih ah ju ja",
    "spanish": "a e o s as es os z ces ar er ir ado ada ados adas ido ida an en amos ando aron io",
    "swedish": "a e en et n t r s ar er or na arna erna orna an ade de",
    "turkish": "a e i u ya ye yi yu da de ta te dan den tan ten in un nin nun im um m si su lar "
    "ler lari leri larim lerim larda lerde la le",
}
