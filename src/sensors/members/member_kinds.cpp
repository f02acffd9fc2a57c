#include "sensors/members/member_kinds.h"

#include "sensors/members/autoencoder/autoencoder_member.h"
#include "sensors/members/calendar/calendar_member.h"
#include "sensors/members/context/context_member.h"
#include "sensors/members/linear/linear_member.h"
#include "sensors/members/mscred/mscred_member.h"
#include "sensors/members/paper/paper_member.h"
#include "sensors/members/pca/pca_member.h"
#include "sensors/members/range/range_member.h"
#include "sensors/members/sensor/sensor_member.h"
#include "sensors/members/shape/shape_member.h"

namespace mscred {

std::deque<MemberKind>& member_kinds() {
  static std::deque kinds{
      MscredMember::kind(),       //
      LinearMember::kind(),       //
      PcaMember::kind(),          //
      AutoencoderMember::kind(),  //
      RangeMember::kind(),        //
      ContextMember::kind(),      //
      CalendarMember::kind(),     //
      ShapeMember::kind(),        //
      SensorMember::kind(),       //
      PaperMember::kind(),
  };
  return kinds;
}

}  // namespace mscred
