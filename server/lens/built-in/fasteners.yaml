description: Screws, bolts, nuts, washers and their kin, metric and inch

terms:
  # Kinds of fastener
  Screw: [scr, screws, scrw, schraube]
  Cap Screw: [cap scr, cap screws, capscrew, screw cap]
  Socket Head Cap Screw: [shcs, skt hd cap scr, socket cap screw, soc hd cap scr, socket head cap screws]
  Hex Head Cap Screw: [hhcs, hex cap screw, hex cap scr]
  Set Screw: [set scr, setscrew, set screws, grub screw]
  Bolt: [blt, bolts]
  Nut: [nuts, mutter]
  Lock Nut: [locknut, locknuts, lock nuts]
  Washer: [wshr, wsh, washers, unterlegscheibe]
  Lock Washer: [lockwasher, lock wshr, lk wshr, lock washers]
  Rivet: [rvt, rivets]
  Threaded Rod: [thrd rod, all thread, allthread]
  Stud: [studs]
  Standoff: [standoffs, stand-off, stdoff]
  Spacer: [spacers]
  Dowel Pin: [dowel pins]
  Cotter Pin: [split pin, cotter pins]
  Spring Pin: [roll pin, spring pins]
  Nail: [nails]
  # Heads, drives and styles
  Hex Head: [hex hd, hexagon head, hexagon hd, hh, hx hd, hexhead]
  Hex: [hexagon, hexagonal, hx, sechskant]
  Socket Head: [skt hd, soc hd, socket hd, sock hd]
  Pan Head: [pan hd, pan, panhead, pnh]
  Button Head: [btn hd, button hd]
  Countersunk: [csk, csunk, flat head, flat hd, flt hd, fh, countersunk head]
  Round Head: [rnd hd, round hd]
  Truss Head: [truss hd]
  Cheese Head: [cheese hd]
  Phillips: [phil, phl, philips, cross recessed]
  Pozidriv: [pozi]
  Slotted: [slot, sltd]
  Torx: [hexalobular, 6-lobe]
  Hex Socket: [allen, hex skt, hex drive]
  Machine: [mach]
  Self-Tapping: [self tapping, self tap, tapping]
  Self-Drilling: [self drilling]
  Sheet Metal: [sht mtl]
  Wood: []
  Lag: []
  Carriage: [carr]
  Shoulder: [shldr]
  Eye: []
  Flange: [flanged, flg]
  Wing: []
  Nylon Insert: [nyloc, nylock]
  Acorn: [dome]
  Jam: []
  Square: [sq]
  Flat: [flt]
  Split: []
  Spring: []
  Fender: []
  Blind: [pop]
  Fully Threaded: [full thread, full thd, fully thrd]
  # Materials and finishes
  Stainless Steel: [ss, sst, s/s, stainless, stnls, inox, cres, stainless stl, edelstahl]
  Alloy Steel: [alloy stl]
  Steel: [stl, carbon steel, stahl]
  Brass: [brs]
  Aluminum: [alum, aluminium, alu]
  Nylon Patch: []
  Nylon: [polyamide]
  Titanium: []
  Zinc Plated: [zinc, zn, zp, zn pl, zinc pltd, zinc-plated, bzp, verzinkt]
  Zinc Nickel: [zinc-nickel, zn-ni, znni]
  Yellow Zinc: [yz, yzp, zinc yellow, yel zinc]
  Galvanized: [galv, galvd, galvanised, hdg, hot dip galvanized]
  Black Oxide: [blk ox, blk oxide, black ox]
  Nickel Plated: [nickel, ni pl]
  Plain: [pln]
  Grade 2: [gr2, gr 2, gr.2, gr. 2, grd 2]
  Grade 5: [gr5, gr 5, gr.5, gr. 5, grd 5]
  Grade 8: [gr8, gr 8, gr.8, gr. 8, grd 8]
  "8.8": [class 8.8, cl 8.8, grade 8.8, gr 8.8, gr8.8]
  "10.9": [class 10.9, cl 10.9, grade 10.9, gr 10.9, gr10.9]
  "12.9": [class 12.9, cl 12.9, grade 12.9, gr 12.9, gr12.9]
  # Labels
  Diameter: [dia, diam, ø, ⌀]
  Length: [lg, long, len, l=]
  ID: [i.d.]
  OD: [o.d.]
  Thickness: [thk, thick]
  Pack of: [pk of, box of, pkg of, bag of]

items:
  # What the kinds below have in common.
  fastener:
    attributes:
      thread: {quantity: thread, expected: true}
      grade:
        one_of: ["4.6", "4.8", "5.8", "8.8", "10.9", "12.9", Grade 2, Grade 5, Grade 8, A2, A2-70, A4, A4-70, A4-80,
          "18-8", "304", "316", B7]
      material: {one_of: [Stainless Steel, Alloy Steel, Steel, Brass, Aluminum, Nylon, Titanium]}
      finish: {one_of: [Zinc Plated, Yellow Zinc, Zinc Nickel, Galvanized, Black Oxide, Nickel Plated, Plain]}
      standard: {pattern: '(?i-u)\b(?:DIN|ISO|ANSI|ASME|ASTM|GB/T) ?[A-Z]?\d{2,5}(?:[.-]\d{1,2})*[A-Z]?\b'}
      pack: {quantity: count, label: Pack of, needs_unit: true}
  shank:
    extends: fastener
    attributes:
      # A nail or a wood screw has a diameter in its place.
      thread: {quantity: thread}
      length: {quantity: length, range: [1 mm, 4 m], label: Length, dimension: 2, expected: true}
      bare_length: {as: length, quantity: length, bare: mm, label: Length, only_labelled: true, dimension: 2}
      diameter: {quantity: length, range: [0.5 mm, 120 mm], bare: mm, label: Diameter, only_labelled: true, dimension: 1}

  screw:
    extends: shank
    category: Fasteners/Screws
    when: [Screw, Cap Screw, Hex Head Cap Screw, Socket Head Cap Screw, Set Screw]
    unless: [Terminal, Driver, Extractor, Clamp]
    attributes:
      type:
        one_of: [Socket Head Cap Screw, Hex Head Cap Screw, Cap Screw, Set Screw, Machine, Self-Tapping, Self-Drilling,
          Sheet Metal, Wood, Lag, Carriage, Shoulder, Eye, Flange, Fully Threaded]
        several: true
      head: {one_of: [Hex Head, Hex, Socket Head, Pan Head, Button Head, Countersunk, Round Head, Truss Head, Cheese Head]}
      drive: {one_of: [Phillips, Pozidriv, Slotted, Torx, Hex Socket]}
    describe: >-
      Screw, {thread} x {length}, Diameter {diameter}, {type}, {head}, {drive}, {material}, {grade}, {finish},
      {standard}, Pack of {pack}
  bolt:
    extends: screw
    category: Fasteners/Bolts
    when: [Bolt]
    unless: [Cutter, Carrier, Catch]
    describe: >-
      Bolt, {thread} x {length}, Diameter {diameter}, {type}, {head}, {drive}, {material}, {grade}, {finish},
      {standard}, Pack of {pack}
  nut:
    extends: fastener
    category: Fasteners/Nuts
    when: [Nut, Lock Nut]
    unless: [Driver, Splitter]
    attributes:
      type: {one_of: [Hex, Square, Lock Nut, Nylon Insert, Flange, Wing, Acorn, Jam], several: true}
    describe: "Nut, {thread}, {type}, {material}, {grade}, {finish}, {standard}, Pack of {pack}"
  washer:
    extends: fastener
    category: Fasteners/Washers
    when: [Washer, Lock Washer]
    unless: [Pressure, Clothes, Windshield]
    attributes:
      thread: {quantity: thread}
      type: {one_of: [Flat, Lock Washer, Split, Spring, Fender, Square], several: true}
      size: {quantity: length, range: [1 mm, 120 mm]}
      inner_diameter: {quantity: length, bare: mm, label: ID, only_labelled: true, dimension: 1}
      outer_diameter: {quantity: length, bare: mm, label: OD, only_labelled: true, dimension: 2}
      thickness: {quantity: length, bare: mm, label: Thickness, only_labelled: true, dimension: 3}
    describe: >-
      Washer, {thread}, {size}, ID {inner_diameter}, OD {outer_diameter}, Thickness {thickness}, {type}, {material},
      {grade}, {finish}, {standard}, Pack of {pack}
  rivet:
    extends: shank
    category: Fasteners/Rivets
    when: [Rivet]
    unless: [Gun, Tool]
    describe: "Rivet, {thread} x {length}, Diameter {diameter}, {material}, {finish}, {standard}, Pack of {pack}"
  rod:
    extends: shank
    category: Fasteners/Rods and Studs
    when: [Threaded Rod, Stud]
    attributes:
      type: {one_of: [Threaded Rod, Stud]}
    describe: &by_type >-
      {type}, {thread} x {length}, Diameter {diameter}, {material}, {grade}, {finish}, {standard}, Pack of {pack}
  standoff:
    extends: shank
    category: Fasteners/Standoffs
    when: [Standoff, Spacer]
    attributes:
      type: {one_of: [Standoff, Spacer]}
    describe: *by_type
  pin:
    extends: shank
    category: Fasteners/Pins and Nails
    when: [Dowel Pin, Cotter Pin, Spring Pin, Nail]
    attributes:
      type: {one_of: [Dowel Pin, Cotter Pin, Spring Pin, Nail]}
    describe: *by_type

locales:
  de:
    terms: {Screw: Schraube, Cap Screw: Zylinderschraube, Socket Head Cap Screw: Innensechskantschraube,
      Hex Head Cap Screw: Sechskantschraube, Set Screw: Gewindestift, Bolt: Bolzen, Nut: Mutter,
      Lock Nut: Sicherungsmutter, Washer: Scheibe, Lock Washer: Sicherungsscheibe, Rivet: Niet,
      Threaded Rod: Gewindestange, Stud: Stiftschraube, Standoff: Abstandsbolzen, Spacer: Distanzhülse,
      Dowel Pin: Zylinderstift, Cotter Pin: Splint, Spring Pin: Spannstift, Nail: Nagel, Hex Head: Sechskantkopf,
      Hex: Sechskant, Socket Head: Zylinderkopf, Pan Head: Flachkopf, Button Head: Linsenkopf, Countersunk: Senkkopf,
      Round Head: Rundkopf, Truss Head: Flachrundkopf, Cheese Head: Zylinderkopf mit Schlitz, Phillips: Kreuzschlitz,
      Slotted: Schlitz, Hex Socket: Innensechskant, Machine: Maschine, Self-Tapping: Selbstschneidend,
      Self-Drilling: Selbstbohrend, Sheet Metal: Blech, Wood: Holz, Lag: Schlüsselschraube, Carriage: Schlossschraube,
      Shoulder: Pass, Eye: Ring, Flange: Flansch, Wing: Flügel, Nylon Insert: Selbstsichernd, Acorn: Hut, Jam: Niedrig,
      Square: Vierkant, Flat: Flach, Split: Federring, Spring: Feder, Fender: Karosserie, Fully Threaded: Vollgewinde,
      Stainless Steel: Edelstahl, Alloy Steel: Legierter Stahl, Steel: Stahl, Brass: Messing, Aluminum: Aluminium,
      Nylon Patch: Klemmbeschichtung, Nylon: Polyamid, Titanium: Titan, Zinc Plated: Verzinkt, Zinc Nickel: Zink-Nickel,
      Yellow Zinc: Gelb verzinkt, Galvanized: Feuerverzinkt, Black Oxide: Brüniert, Nickel Plated: Vernickelt,
      Plain: Blank, Diameter: Durchmesser, Length: Länge, ID: Innen-Ø, OD: Außen-Ø, Thickness: Dicke,
      Pack of: Packung mit}
    categories:
      Fasteners/Screws: Verbindungselemente/Schrauben
      Fasteners/Bolts: Verbindungselemente/Bolzen
      Fasteners/Nuts: Verbindungselemente/Muttern
      Fasteners/Washers: Verbindungselemente/Scheiben
      Fasteners/Rivets: Verbindungselemente/Niete
      Fasteners/Rods and Studs: Verbindungselemente/Gewindestangen
      Fasteners/Standoffs: Verbindungselemente/Abstandshalter
      Fasteners/Pins and Nails: Verbindungselemente/Stifte und Nägel
    units: {length: mm}
  fr:
    terms: {Screw: Vis, Cap Screw: Vis d'assemblage, Socket Head Cap Screw: Vis CHC, Hex Head Cap Screw: Vis H,
      Set Screw: Vis sans tête, Bolt: Boulon, Nut: Écrou, Lock Nut: Écrou frein, Washer: Rondelle,
      Lock Washer: Rondelle frein, Threaded Rod: Tige filetée, Stud: Goujon, Standoff: Entretoise filetée,
      Spacer: Entretoise, Dowel Pin: Goupille cylindrique, Cotter Pin: Goupille fendue, Spring Pin: Goupille élastique,
      Nail: Clou, Hex Head: Tête hexagonale, Hex: Hexagonal, Socket Head: Tête cylindrique, Pan Head: Tête bombée,
      Button Head: Tête ronde basse, Countersunk: Tête fraisée, Round Head: Tête ronde, Truss Head: Tête large,
      Cheese Head: Tête cylindrique fendue, Phillips: Cruciforme, Slotted: Fendu, Hex Socket: Six pans creux,
      Machine: Métaux, Self-Tapping: Autotaraudeuse, Self-Drilling: Autoperceuse, Sheet Metal: Tôle, Wood: Bois,
      Lag: Tire-fond, Carriage: Tête ronde collet carré, Shoulder: Épaulé, Eye: À œil, Flange: À embase, Wing: Papillon,
      Nylon Insert: Bague nylon, Acorn: Borgne, Jam: Bas, Square: Carré, Flat: Plate, Split: Grower, Spring: Ressort,
      Fender: Large, Blind: Aveugle, Fully Threaded: Filetage total, Stainless Steel: Inox, Alloy Steel: Acier allié,
      Steel: Acier, Brass: Laiton, Aluminum: Aluminium, Nylon Patch: Frein nylon, Titanium: Titane, Zinc Plated: Zingué,
      Zinc Nickel: Zinc-nickel, Yellow Zinc: Zingué jaune, Galvanized: Galvanisé, Black Oxide: Bruni,
      Nickel Plated: Nickelé, Plain: Brut, Diameter: Diamètre, Length: Longueur, ID: Ø int., OD: Ø ext.,
      Thickness: Épaisseur, Pack of: Lot de}
    categories:
      Fasteners/Screws: Fixations/Vis
      Fasteners/Bolts: Fixations/Boulons
      Fasteners/Nuts: Fixations/Écrous
      Fasteners/Washers: Fixations/Rondelles
      Fasteners/Rivets: Fixations/Rivets
      Fasteners/Rods and Studs: Fixations/Tiges et goujons
      Fasteners/Standoffs: Fixations/Entretoises
      Fasteners/Pins and Nails: Fixations/Goupilles et clous
    units: {length: mm}
  es:
    terms: {Screw: Tornillo, Cap Screw: Tornillo de cabeza, Socket Head Cap Screw: Tornillo Allen,
      Hex Head Cap Screw: Tornillo hexagonal, Set Screw: Tornillo prisionero, Bolt: Perno, Nut: Tuerca,
      Lock Nut: Tuerca de seguridad, Washer: Arandela, Lock Washer: Arandela de seguridad, Rivet: Remache,
      Threaded Rod: Varilla roscada, Stud: Espárrago, Standoff: Separador, Spacer: Espaciador,
      Dowel Pin: Pasador cilíndrico, Cotter Pin: Pasador de aletas, Spring Pin: Pasador elástico, Nail: Clavo,
      Hex Head: Cabeza hexagonal, Hex: Hexagonal, Socket Head: Cabeza cilíndrica, Pan Head: Cabeza alomada,
      Button Head: Cabeza de botón, Countersunk: Avellanado, Round Head: Cabeza redonda, Truss Head: Cabeza extendida,
      Cheese Head: Cabeza de queso, Slotted: Ranurado, Hex Socket: Hexágono interior, Machine: Para máquina,
      Self-Tapping: Autorroscante, Self-Drilling: Autotaladrante, Sheet Metal: Para chapa, Wood: Para madera,
      Lag: Tirafondo, Carriage: De carruaje, Shoulder: Con resalte, Eye: De ojo, Flange: Con brida, Wing: Mariposa,
      Nylon Insert: Inserto de nailon, Acorn: Ciega, Jam: Baja, Square: Cuadrado, Flat: Plana, Split: Grower,
      Spring: De resorte, Fender: Ancha, Blind: Ciego, Fully Threaded: Rosca completa,
      Stainless Steel: Acero inoxidable, Alloy Steel: Acero aleado, Steel: Acero, Brass: Latón, Aluminum: Aluminio,
      Nylon Patch: Parche de nailon, Nylon: Nailon, Titanium: Titanio, Zinc Plated: Cincado, Zinc Nickel: Cinc-níquel,
      Yellow Zinc: Cincado amarillo, Galvanized: Galvanizado, Black Oxide: Pavonado, Nickel Plated: Niquelado,
      Plain: Sin recubrir, Diameter: Diámetro, Length: Longitud, ID: Ø int., OD: Ø ext., Thickness: Espesor,
      Pack of: Paquete de}
    categories:
      Fasteners/Screws: Fijaciones/Tornillos
      Fasteners/Bolts: Fijaciones/Pernos
      Fasteners/Nuts: Fijaciones/Tuercas
      Fasteners/Washers: Fijaciones/Arandelas
      Fasteners/Rivets: Fijaciones/Remaches
      Fasteners/Rods and Studs: Fijaciones/Varillas y espárragos
      Fasteners/Standoffs: Fijaciones/Separadores
      Fasteners/Pins and Nails: Fijaciones/Pasadores y clavos
    units: {length: mm}
  zh:
    terms: {Screw: 螺钉, Cap Screw: 有头螺钉, Socket Head Cap Screw: 内六角圆柱头螺钉, Hex Head Cap Screw: 六角头螺钉, Set Screw: 紧定螺钉,
      Bolt: 螺栓, Nut: 螺母, Lock Nut: 锁紧螺母, Washer: 垫圈, Lock Washer: 锁紧垫圈, Rivet: 铆钉, Threaded Rod: 螺杆, Stud: 螺柱,
      Standoff: 支撑柱, Spacer: 隔离柱, Dowel Pin: 圆柱销, Cotter Pin: 开口销, Spring Pin: 弹性销, Nail: 钉, Hex Head: 六角头, Hex: 六角,
      Socket Head: 圆柱头, Pan Head: 盘头, Button Head: 半圆头, Countersunk: 沉头, Round Head: 圆头, Truss Head: 大扁头,
      Cheese Head: 开槽圆柱头, Phillips: 十字槽, Pozidriv: 米字槽, Slotted: 一字槽, Torx: 梅花槽, Hex Socket: 内六角, Machine: 机用,
      Self-Tapping: 自攻, Self-Drilling: 自钻, Sheet Metal: 钣金, Wood: 木用, Lag: 方头木螺钉, Carriage: 马车, Shoulder: 轴肩, Eye: 吊环,
      Flange: 法兰, Wing: 蝶形, Nylon Insert: 尼龙嵌件, Acorn: 盖形, Jam: 薄型, Square: 方形, Flat: 平, Split: 弹簧垫圈, Spring: 弹簧,
      Fender: 大外径, Blind: 抽芯, Fully Threaded: 全螺纹, Stainless Steel: 不锈钢, Alloy Steel: 合金钢, Steel: 钢, Brass: 黄铜,
      Aluminum: 铝, Nylon Patch: 防松涂层, Nylon: 尼龙, Titanium: 钛, Zinc Plated: 镀锌, Zinc Nickel: 锌镍, Yellow Zinc: 镀黄锌,
      Galvanized: 热镀锌, Black Oxide: 发黑, Nickel Plated: 镀镍, Plain: 本色, Diameter: 直径, Length: 长度, ID: 内径, OD: 外径,
      Thickness: 厚度, Pack of: 每包}
    categories:
      Fasteners/Screws: 紧固件/螺钉
      Fasteners/Bolts: 紧固件/螺栓
      Fasteners/Nuts: 紧固件/螺母
      Fasteners/Washers: 紧固件/垫圈
      Fasteners/Rivets: 紧固件/铆钉
      Fasteners/Rods and Studs: 紧固件/螺杆和螺柱
      Fasteners/Standoffs: 紧固件/支撑柱
      Fasteners/Pins and Nails: 紧固件/销和钉
    units: {length: mm}
